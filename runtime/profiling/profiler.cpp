#include "profiling/profiler.hpp"

#include "plan/operands.hpp"

#include <skel/detail/storage/storage.hpp>

#include <unistd.h>

#include <cstdio>

namespace skel::detail {
namespace {

/// A thread's track is its id, so the devices' tracks start above every possible id.
int trackOfDevice(std::size_t device) { return (1 << 22) + 1 + static_cast<int>(device); }

const char* nameOf(Activity activity) {
  constexpr std::array names{"compute", "fill", "copy", "to device", "to host", "between devices"};
  return names[static_cast<std::size_t>(activity)];
}

std::size_t bytesTouchedBy(const Call& call) {
  std::size_t bytes = 0;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    bytes += count * operand.elementSize * (operand.access == Access::update ? 2 : 1);
  });
  return bytes;
}

/// Logical devices on one card have the same name, and share its memory.
std::vector<double> peakBandwidthsOf(Profiler::Devices devices) {
  std::vector<double> peaks;
  for (const auto& device : devices) {
    const auto sharers = std::ranges::count(devices, device->properties().name,
                                            [](const auto& other) { return other->properties().name; });
    peaks.push_back(device->peakBandwidth() / static_cast<double>(sharers));
  }
  return peaks;
}

}  // namespace

std::unique_ptr<Profiler> Profiler::open(const Options& options, Devices devices) {
  const ExternalProfiler* external = nullptr;
  for (const auto& device : devices) external = external != nullptr ? external : device->externalProfiler();
  if (!options.profile && options.tracePath.empty() && external == nullptr) return nullptr;
  return std::make_unique<Profiler>(options, devices, external);
}

Profiler::Profiler(const Options& options, Devices devices, const ExternalProfiler* external)
    : printsProfile_(options.profile), external_(external), profile_(peakBandwidthsOf(devices)) {
  if (!options.tracePath.empty()) trace_.emplace(options.tracePath);
  for (std::size_t device = 0; (printsProfile_ || trace_) && device < devices.size(); ++device) {
    const std::string& name = devices[device]->properties().name;
    deviceNames_.append(device == 0 ? "" : ", ").append(name);
    tracks_.push_back({devices[device]->makeStopwatch(), std::vector<Lap>(Stopwatch::capacity)});
    if (trace_)
      trace_->nameTrack(trackOfDevice(device), "device " + std::to_string(device) + " (" + name + ')');
  }
}

Profiler::~Profiler() {
  for (std::size_t device = 0; device < tracks_.size(); ++device) collectLaps(device);
  if (!printsProfile_) return;
  const std::string report =
      "skel profile on " + deviceNames_ + '\n' + profile_.table() + bounces_.warnings(profile_);
  std::fputs(report.c_str(), stderr);
}

void Profiler::recordCall(const Call& call, const std::function<void()>& execute) {
  const LineId line = profile_.lineAt(call.where, call.program->origin);
  profile_.addCall(line, bytesTouchedBy(call));
  const Bounces::Suspects suspects = bounces_.suspectsIn(call);
  bounces_.remember(call, line);
  hasUploaded_ = false;
  {
    const HostWork work(this, line);
    execute();
  }
  forEachContainerWritten(call, [&](Storage& storage) { storage.setProfileMark({line, 1}); });
  if (hasUploaded_) bounces_.confirm(suspects, line);
}

void Profiler::replaceDevice(std::size_t device, Backend& successor) {
  external_ = successor.externalProfiler();
  if (tracks_.empty()) return;
  collectLaps(device);
  tracks_[device].stopwatch = successor.makeStopwatch();
}

void Profiler::startLap(std::size_t device, Activity activity, std::size_t bytes) {
  if (tracks_.empty()) return;
  if (activity == Activity::toDevice) hasUploaded_ = true;
  Track& track = tracks_[device];
  if (track.started - track.collected == Stopwatch::capacity) collectOldestLap(device);
  const std::size_t index = track.started++ % Stopwatch::capacity;
  track.laps[index] = {line_, activity, bytes};
  track.stopwatch->start(index);
}

void Profiler::stopLap(std::size_t device) noexcept {
  if (!tracks_.empty()) tracks_[device].stopwatch->stop((tracks_[device].started - 1) % Stopwatch::capacity);
}

void Profiler::collectOldestLap(std::size_t device) {
  Track& track = tracks_[device];
  const std::size_t index = track.collected++ % Stopwatch::capacity;
  const auto [line, activity, bytes] = track.laps[index];
  const Period period = track.stopwatch->read(index);

  const std::lock_guard guard(collecting_);
  profile_.addWork(line, device, activity, bytes, period.length);
  if (!trace_) return;
  const std::string_view place = profile_.nameOf(line);
  const bool computes = activity == Activity::compute;
  trace_->add({trackOfDevice(device), computes ? place : nameOf(activity), computes ? "compute" : "transfer",
               period, place, bytes});
}

void Profiler::collectLaps(std::size_t device) {
  while (tracks_[device].collected != tracks_[device].started) collectOldestLap(device);
}

void Profiler::beginOnHost(LineId line, const char* name) {
  line_ = line;
  hostName_ = name;
  if (external_ != nullptr) external_->pushRange(name != nullptr ? name : profile_.nameOf(line).c_str());
  if (trace_) hostStart_ = now();
}

void Profiler::endOnHost() noexcept {
  if (external_ != nullptr) external_->popRange();
  if (!trace_) return;
  const Period period{hostStart_, now() - hostStart_};
  const std::string_view place = profile_.nameOf(line_);
  const bool isCall = hostName_ == nullptr;
  const int thread = gettid();
  if (namedThreads_.insert(thread).second)
    trace_->nameTrack(thread, thread == getpid() ? "main thread" : "host thread " + std::to_string(thread));
  trace_->add({thread, isCall ? place : hostName_, isCall ? "call" : "host", period, place});
}

}  // namespace skel::detail
