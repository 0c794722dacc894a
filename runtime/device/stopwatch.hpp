// Times work in a device's queue without waiting for it.
#pragma once

#include "support/clock.hpp"

#include <memory>

namespace skel::detail {

struct Period {
  Instant start;
  Duration length{};
};

/// Serves whichever thread uses the device. Laps do not overlap, and are read in the order they were started.
/// It reports no failure: a lap that cannot be timed has no length, and the work itself says what is wrong.
class Stopwatch {
 public:
  /// How many laps may be unread. A GPU's driver queues fewer, so the oldest has usually ended by then.
  static constexpr std::size_t capacity = 2048;

  virtual ~Stopwatch() = default;

  virtual void start(std::size_t index) noexcept = 0;
  virtual void stop(std::size_t index) noexcept = 0;
  /// Waits until the work of the lap has ended, and frees its index.
  virtual Period read(std::size_t index) noexcept = 0;
};

/// Makes a stopwatch for a device whose work has ended when the call to it returns.
std::unique_ptr<Stopwatch> makeHostStopwatch();

}  // namespace skel::detail
