// A thread that does some work again and again, a short time apart, for as long as the work asks for it.
#pragma once

#include "support/clock.hpp"

#include <skel/detail/storage/fork_safe_mutex.hpp>

#include <condition_variable>
#include <thread>

namespace skel::detail {

class IdleTimer {
 public:
  static constexpr std::chrono::milliseconds period{2};

  /// `tick` returns whether it is to be called again.
  explicit IdleTimer(bool (*tick)() noexcept) : tick_(tick) {}

  /// Returns false if no thread can be started, or the timer has been stopped.
  [[nodiscard]] bool wake() noexcept;
  /// Ends the thread for good.
  void stop() noexcept;

 private:
  void serve();

  bool (*tick_)() noexcept;
  /// The thread will tick again without being woken.
  std::atomic<bool> isDue_{false};
  bool isStopped_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
  std::uint32_t depth_ = forkDepth;
};

}  // namespace skel::detail
