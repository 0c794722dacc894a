#include "fake_cuda_timeline.hpp"

#include <algorithm>

namespace skel::test::fake_cuda {
namespace {

double secondsFor(std::size_t bytes, double bandwidth) { return static_cast<double>(bytes) / bandwidth; }

}  // namespace

void Timeline::waitOnHost(double until) { host_ = std::max(host_, until); }

double Timeline::order(double after) {
  host_ += speeds_.hostSecondsPerEvent;
  return std::max(after, host_);
}

double Timeline::kernel(double after, int gpu, std::size_t bytes) {
  return occupy(Operation::Kind::kernel, after, {&cards_[gpu].memory},
                speeds_.launchLatency + secondsFor(bytes, speeds_.memoryBandwidth));
}

double Timeline::fill(double after, int gpu, std::size_t bytes) {
  return occupy(Operation::Kind::local, after, {&cards_[gpu].memory},
                speeds_.copyLatency + secondsFor(bytes, speeds_.memoryBandwidth));
}

double Timeline::copy(double after, int to, int from, bool areLinked, std::size_t bytes) {
  // Memory serves both the read and the write.
  if (to == from) return fill(after, to, 2 * bytes);
  std::vector<double*> engines;
  if (to >= 0) engines.push_back(&cards_[to].receiving);
  if (from >= 0) engines.push_back(&cards_[from].sending);
  return occupy(
      engines.size() == 2 ? Operation::Kind::betweenCards : Operation::Kind::withHost, after, engines,
      speeds_.copyLatency + secondsFor(bytes, areLinked ? speeds_.linkBandwidth : speeds_.busBandwidth));
}

double Timeline::occupy(Operation::Kind kind, double after, const std::vector<double*>& parts,
                        double seconds) {
  host_ += speeds_.hostSecondsPerLaunch;
  double start = std::max(after, host_);
  for (const double* const freeAt : parts) start = std::max(start, *freeAt);
  const double end = start + seconds;
  for (double* const freeAt : parts) *freeAt = end;
  operations.push_back({kind, start, end});
  return end;
}

}  // namespace skel::test::fake_cuda
