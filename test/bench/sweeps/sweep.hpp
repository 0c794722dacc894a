// A sweep times one kind of work over a range of a parameter, against the least time that the card could
// take.
#pragma once

#include "../data.hpp"

#include <skel/skel.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>

namespace bench {

/// The median, in seconds, of a few runs after the first.
inline double timeOf(const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run < 8; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    skel::wait();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin() + 1, times.end());
  return times[4];
}

/// What the card reaches in a copy, and in float multiply-adds.
struct Ceilings {
  double bytesPerSecond;
  double operationsPerSecond;
};

inline Ceilings measureCeilings() {
  constexpr std::size_t count = std::size_t{1} << 27;
  constexpr int operations = 1024;
  const auto x = skel::map(Random<float>{}, skel::indices(count));
  skel::Vector<float> y(count);
  const auto polynomial = [](float value) {
    float sum = value;
    for (int k = 0; k < operations; ++k) sum = sum * value + 0.25F;
    return sum;
  };
  return {2 * sizeof(float) * count /
              timeOf([&] { skel::map([](float value) { return value; }, x, skel::into(y)); }),
          double{operations} * count / timeOf([&] { skel::map(polynomial, x, skel::into(y)); })};
}

inline void require(double got, double wanted) {
  if (!(std::abs(got - wanted) <= 1e-4 * std::abs(wanted)))
    throw std::runtime_error("got " + std::to_string(got) + " for " + std::to_string(wanted));
}

/// One row of a Markdown table. Each cell is the larger of the memory's and the arithmetic's time, over ours.
class SweepRow {
 public:
  explicit SweepRow(const char* name) { std::printf("| %s |", name); }
  ~SweepRow() { std::printf("\n"); }
  SweepRow(const SweepRow&) = delete;
  SweepRow& operator=(const SweepRow&) = delete;

  static void add(double seconds, double bytes, double operations) {
    static const Ceilings ceilings = measureCeilings();
    std::printf(
        " %.2f |",
        std::max(bytes / ceilings.bytesPerSecond, operations / ceilings.operationsPerSecond) / seconds);
    std::fflush(stdout);
  }
};

}  // namespace bench
