// A mutex that a forked child finds unlocked, as the thread that held it does not exist there.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>

namespace skel::detail {

/// How many forks lie between this process and the one that started the program. The runtime library counts.
inline constinit std::atomic<std::uint32_t> forkDepth{0};

class ForkSafeMutex {
 public:
  void lock() { forThisProcess().lock(); }
  // NOLINTNEXTLINE(readability-identifier-naming): the standard's name
  bool try_lock() { return forThisProcess().try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex& forThisProcess() {
    const std::uint32_t ready = 2 * forkDepth.load(std::memory_order_relaxed);
    const std::uint32_t renewing = ready - 1;
    for (std::uint32_t seen; (seen = state_.load(std::memory_order_acquire)) != ready;) [[unlikely]] {
      if (seen == renewing || !state_.compare_exchange_weak(seen, renewing)) continue;
      ::new (static_cast<void*>(&mutex_)) std::mutex;
      state_.store(ready, std::memory_order_release);
    }
    return mutex_;
  }

  std::mutex mutex_;
  /// Twice the depth of the process that the mutex serves, less one while a thread renews it.
  std::atomic<std::uint32_t> state_{0};
};

}  // namespace skel::detail
