// Fork-join over persistent threads. They start when first needed and sleep when idle.
#pragma once

#include "support/host_limits.hpp"
#include "support/non_copyable.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

namespace skel::detail {

/// Whether a ThreadPool started the calling thread.
bool onPoolThread();
/// From now on the calling thread runs the user's code, and counts as one of theirs.
void lendThreadToUser();

/// Tells the core that this thread is in a waiting loop.
inline void relaxCore() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Serves one caller at a time.
class ThreadPool : NonCopyable {
 public:
  ThreadPool();
  ~ThreadPool();

  /// Calls `task(part)` for every part at once, the first on the caller and each other always on the same
  /// thread. Returns when all have ended, and then rethrows the exception of the lowest part that threw.
  template <class Task> void run(std::size_t parts, const Task& task) {
    if (parts == 1) return task(std::size_t{0});
    forkAndJoin(parts, &task,
                [](const void* erased, std::size_t part) { (*static_cast<const Task*>(erased))(part); });
  }

  /// Starts the threads for `parts` parts as far as it can, and returns how many parts can run.
  std::size_t tryToStart(std::size_t parts);

 private:
  using Invoke = void (*)(const void*, std::size_t);
  using Duration = std::chrono::steady_clock::duration;
  struct Worker;

  /// A counter that one thread advances and another waits for.
  class alignas(64) Signal {
   public:
    void advance();
    void awaitChangeFrom(std::uint64_t seen, Duration spinTime);
    [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_acquire); }

   private:
    std::atomic<std::uint64_t> value_{0};
    /// A waiter that is still spinning needs no lock and no system call.
    std::atomic<bool> sleeps_{false};
    /// Where the last thread to advance it ran.
    std::atomic<int> core_{-1};
    std::mutex mutex_;
    std::condition_variable changed_;
  };

  void forkAndJoin(std::size_t parts, const void* task, Invoke invoke);
  void startWorkers(std::size_t workers);
  void serve(Worker& worker, std::size_t part);
  [[nodiscard]] std::exception_ptr attempt(std::size_t part) const noexcept;

  std::size_t cores_;
  std::vector<std::unique_ptr<Worker>> workers_;

  const void* task_ = nullptr;
  /// Null tells the workers to end.
  Invoke invoke_ = nullptr;
  bool spins_ = false;
  alignas(64) std::atomic<std::size_t> running_{0};
  Signal finished_;
};

}  // namespace skel::detail
