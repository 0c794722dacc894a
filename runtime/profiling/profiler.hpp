// Watches calls and the devices' work for the profile, the trace and an external profiler. A Machine has a
// Profiler only if one of them is wanted. Every member needs the machine locked.
#pragma once

#include "device/backend.hpp"
#include "profiling/bounces.hpp"
#include "profiling/trace_file.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

namespace skel::detail {

class Profiler : NonCopyable {
 public:
  struct Options {
    bool profile = false;
    /// Empty for no trace.
    std::string tracePath;
  };
  using Devices = std::span<const std::unique_ptr<Backend>>;

  /// Null if nobody is watching. Throws a skel::Error if the trace cannot be written.
  static std::unique_ptr<Profiler> open(const Options& options, Devices devices);

  Profiler(const Options& options, Devices devices, const ExternalProfiler* external);
  /// Waits for the devices, prints the profile and ends the trace.
  ~Profiler();

  [[nodiscard]] bool printsProfile() const { return printsProfile_; }

  /// The call's containers are locked.
  void recordCall(const Call& call, const std::function<void()>& execute);
  /// Counts a pass that these calls have shared or, with an `obstacle`, one that the first has had to itself.
  void noteFusion(std::span<const Where> calls, const char* obstacle) { profile_.addFusion(calls, obstacle); }
  /// Collects a GPU's times before `successor` replaces it during exit, when the driver shuts down.
  void replaceDevice(std::size_t device, Backend& successor);

  /// Times what is asked of one device while it lives, on whichever thread uses the device.
  class DeviceWork : NonCopyable {
   public:
    /// Does nothing without a profiler.
    DeviceWork(Profiler* profiler, std::size_t device, Activity activity, std::size_t bytes = 0)
        : profiler_(profiler), device_(device) {
      if (profiler != nullptr) profiler->startLap(device, activity, bytes);
    }
    ~DeviceWork() {
      if (profiler_ != nullptr) profiler_->stopLap(device_);
    }

   private:
    Profiler* profiler_;
    std::size_t device_;
  };

  /// Shows the calling thread as busy while it lives, and charges the devices' work to `line`. Never nested.
  class HostWork : NonCopyable {
   public:
    /// Does nothing without a profiler. Without a `name`, it is the call on that line.
    HostWork(Profiler* profiler, LineId line, const char* name = nullptr) : profiler_(profiler) {
      if (profiler != nullptr) profiler->beginOnHost(line, name);
    }
    ~HostWork() {
      if (profiler_ != nullptr) profiler_->endOnHost();
    }

   private:
    Profiler* profiler_;
  };

 private:
  struct Lap {
    LineId line = Profile::unknownLine;
    Activity activity = Activity::compute;
    std::size_t bytes = 0;
  };
  struct Track {
    std::unique_ptr<Stopwatch> stopwatch;
    /// A ring buffer, whose indices are those of the stopwatch's laps.
    std::vector<Lap> laps;
    std::size_t started = 0;
    std::size_t collected = 0;
  };

  void startLap(std::size_t device, Activity activity, std::size_t bytes);
  void stopLap(std::size_t device) noexcept;
  void collectOldestLap(std::size_t device);
  void collectLaps(std::size_t device);
  void beginOnHost(LineId line, const char* name);
  void endOnHost() noexcept;

  bool printsProfile_;
  const ExternalProfiler* external_;
  std::string deviceNames_;
  /// One for each device, or none if only an external profiler watches.
  std::vector<Track> tracks_;
  Bounces bounces_;

  /// These describe the HostWork that is under way.
  LineId line_ = Profile::unknownLine;
  const char* hostName_ = nullptr;
  Instant hostStart_;
  std::atomic<bool> hasUploaded_{false};

  /// The devices' threads take it to add to the profile and the trace.
  std::mutex collecting_;
  Profile profile_;
  std::optional<TraceFile> trace_;
  std::set<int> namedThreads_;
};

}  // namespace skel::detail
