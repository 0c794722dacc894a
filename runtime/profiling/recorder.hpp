// Watches calls and the devices' work for the profile, the trace and an external profiler. A Machine has a
// Recorder only if one of them is wanted. Every member needs the machine locked.
#pragma once

#include "backend.hpp"
#include "profiling/bounces.hpp"
#include "profiling/trace_file.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

namespace skel::detail {

class Recorder {
 public:
  struct Wishes {
    bool profile = false;
    /// Empty for no trace.
    std::string tracePath;
  };
  using Devices = std::span<const std::unique_ptr<Backend>>;

  /// Null if nobody is watching. Throws a skel::Error if the trace cannot be written.
  static std::unique_ptr<Recorder> open(const Wishes& wishes, Devices devices);

  Recorder(const Wishes& wishes, Devices devices, const ExternalProfiler* external);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  /// Waits for the devices, prints the profile and ends the trace.
  ~Recorder();

  [[nodiscard]] bool printsProfile() const { return printsProfile_; }

  /// The call's containers are locked.
  void recordCall(const Call& call, const std::function<void()>& execute);
  /// Before a GPU is replaced by `successor` during exit, when the driver's tools shut down too.
  void replaceDevice(std::size_t device, Backend& successor);

  /// Times what is asked of one device while it lives, on whichever thread uses the device.
  class DeviceWork {
   public:
    /// Does nothing without a recorder.
    DeviceWork(Recorder* recorder, std::size_t device, Activity activity, std::size_t bytes = 0)
        : recorder_(recorder), device_(device) {
      if (recorder != nullptr) recorder->startLap(device, activity, bytes);
    }
    DeviceWork(const DeviceWork&) = delete;
    DeviceWork& operator=(const DeviceWork&) = delete;
    ~DeviceWork() {
      if (recorder_ != nullptr) recorder_->stopLap(device_);
    }

   private:
    Recorder* recorder_;
    std::size_t device_;
  };

  /// Shows the calling thread as busy while it lives, and charges the devices' work to `line`. Never nested.
  class HostWork {
   public:
    /// Does nothing without a recorder. Without a `name`, it is the call on that line.
    HostWork(Recorder* recorder, LineId line, const char* name = nullptr) : recorder_(recorder) {
      if (recorder != nullptr) recorder->beginOnHost(line, name);
    }
    HostWork(const HostWork&) = delete;
    HostWork& operator=(const HostWork&) = delete;
    ~HostWork() {
      if (recorder_ != nullptr) recorder_->endOnHost();
    }

   private:
    Recorder* recorder_;
  };

 private:
  struct Lap {
    LineId line = Profile::unknownLine;
    Activity activity = Activity::compute;
    std::size_t bytes = 0;
  };
  struct Track {
    std::unique_ptr<Stopwatch> stopwatch;
    /// A ring, in step with the stopwatch's slots.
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

  /// Of the HostWork under way.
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
