#include "backends/cuda/event_stopwatch.hpp"

#include <algorithm>
#include <array>

namespace skel::detail {
namespace {

class EventStopwatch final : public Stopwatch {
 public:
  explicit EventStopwatch(const Stream& stream) : stream_(stream) {}

  void start(std::size_t index) noexcept override {
    Lap& lap = laps_[index];
    lap.queued = now();
    lap.isRecorded = record(lap.start);
  }

  void stop(std::size_t index) noexcept override {
    Lap& lap = laps_[index];
    lap.isRecorded = lap.isRecorded && record(lap.end);
  }

  Period read(std::size_t index) noexcept override {
    Lap& lap = laps_[index];
    // Work starts no sooner than it was queued, which ties the GPU's clock to the host's.
    Period period{std::max(lap.queued, previousEnd_)};
    try {
      if (!lap.isRecorded) return period;
      const CurrentGpu current(stream_.gpu());
      stream_.check(cudaEventSynchronize(lap.end.get()), "timing");
      // CUDA gives times as floats, so they are taken from the lap before and not from one origin.
      if (previous_) period.start = std::max(lap.queued, previousEnd_ + between(previous_, lap.start));
      period.length = between(lap.start, lap.end);
      std::swap(previous_, lap.end);
      previousEnd_ = period.start + period.length;
    } catch (const std::exception&) {
      period.length = {};
    }
    return period;
  }

 private:
  struct Lap {
    Event start;
    Event end;
    Instant queued;
    bool isRecorded = false;
  };

  bool record(Event& event) const noexcept {
    try {
      const CurrentGpu current(stream_.gpu());
      if (!event) event = stream_.makeEvent(cudaEventDefault);
      stream_.record(event);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  [[nodiscard]] Duration between(const Event& first, const Event& second) const {
    float milliseconds = 0;
    stream_.check(cudaEventElapsedTime(&milliseconds, first.get(), second.get()), "timing");
    return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>(milliseconds));
  }

  const Stream& stream_;
  std::array<Lap, capacity> laps_;
  /// The end of the last lap that was read.
  Event previous_;
  Instant previousEnd_;
};

}  // namespace

std::unique_ptr<Stopwatch> makeEventStopwatch(const Stream& stream) {
  return std::make_unique<EventStopwatch>(stream);
}

}  // namespace skel::detail
