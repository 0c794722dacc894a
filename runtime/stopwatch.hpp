// Times work in a device's queue without waiting for it.
#pragma once

#include <chrono>
#include <memory>

namespace skel::detail {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::nanoseconds;

inline Instant now() { return std::chrono::steady_clock::now(); }

struct Period {
  Instant start;
  Duration length{};
};

/// Serves whichever thread uses the device. Laps do not overlap, and are read in the order they were started.
/// It reports no failure: a lap that cannot be timed has no length, and the work itself says what is wrong.
class Stopwatch {
 public:
  /// More than a GPU's driver queues, so the oldest lap has usually ended when its slot is needed.
  static constexpr std::size_t slots = 2048;

  virtual ~Stopwatch() = default;

  virtual void start(std::size_t slot) noexcept = 0;
  virtual void stop(std::size_t slot) noexcept = 0;
  /// Waits until the work of the lap has ended, and frees its slot.
  virtual Period read(std::size_t slot) noexcept = 0;
};

/// For a device whose work has ended when the call to it returns.
std::unique_ptr<Stopwatch> makeHostStopwatch();

}  // namespace skel::detail
