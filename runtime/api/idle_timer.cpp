#include "api/idle_timer.hpp"

namespace skel::detail {

bool IdleTimer::wake() noexcept {
  if (isDue_) return true;
  const std::lock_guard guard(mutex_);
  if (isStopped_) return false;
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
  } catch (const std::exception&) {
    return false;
  }
  depth_ = forkDepth;
  isDue_ = true;
  changed_.notify_one();
  return true;
}

void IdleTimer::stop() noexcept {
  // A forked child has no such thread.
  if (depth_ != forkDepth) return;
  {
    const std::lock_guard guard(mutex_);
    isStopped_ = true;
    isDue_ = false;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void IdleTimer::serve() {
  std::unique_lock guard(mutex_);
  while (true) {
    changed_.wait(guard, [&] { return isDue_ || isStopped_; });
    if (changed_.wait_for(guard, period, [&] { return isStopped_; })) return;
    isDue_ = false;
    guard.unlock();
    const bool goesOn = tick_();
    guard.lock();
    if (goesOn && !isStopped_) isDue_ = true;
  }
}

}  // namespace skel::detail
