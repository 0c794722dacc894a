#include "support/thread_pool.hpp"

#include <skel/error.hpp>

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

namespace skel::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a thread spins after a part that it began at `start`. The least bridges the gap between the calls
/// of a chain. Longer parts end further apart, and threads that have once slept start late, so that the
/// others would sleep in every call that follows.
Clock::duration spinTimeAfter(Clock::time_point start) {
  return std::clamp<Clock::duration>(4 * (Clock::now() - start), std::chrono::microseconds(50),
                                     std::chrono::milliseconds(1));
}

thread_local bool startedByPool = false;

}  // namespace

bool onPoolThread() { return startedByPool; }

void lendThreadToUser() { startedByPool = false; }

void ThreadPool::Signal::advance() {
  core_.store(sched_getcpu(), std::memory_order_relaxed);
  // Both sides write before they read, sequentially consistently, so at least one sees the other.
  value_.fetch_add(1);
  if (!sleeps_.load()) return;
  // Once the lock is free, the waiter is either in its wait or past it.
  {
    const std::lock_guard guard(mutex_);
  }
  changed_.notify_one();
}

void ThreadPool::Signal::awaitChangeFrom(std::uint64_t seen, Duration spinTime) {
  if (spinTime != Duration::zero()) {
    // On a busy machine the other thread may be waiting for this very core.
    const bool sharesCore = core_.load(std::memory_order_relaxed) == sched_getcpu();
    const auto limit = Clock::now() + spinTime;
    while (Clock::now() < limit) {
      if (value() != seen) return;
      sharesCore ? std::this_thread::yield() : relaxCore();
    }
  }
  std::unique_lock lock(mutex_);
  sleeps_.store(true);
  changed_.wait(lock, [&] { return value_.load() != seen; });
  sleeps_.store(false);
}

struct ThreadPool::Worker {
  Signal start;
  std::exception_ptr error;
  std::thread thread;
};

ThreadPool::ThreadPool() : cores_(availableCores()) {}

ThreadPool::~ThreadPool() {
  invoke_ = nullptr;
  for (const auto& worker : workers_) {
    worker->start.advance();
    worker->thread.join();
  }
}

void ThreadPool::forkAndJoin(std::size_t parts, const void* task, Invoke invoke) {
  if (parts == 0) return;
  const std::size_t helpers = parts - 1;
  startWorkers(helpers);
  task_ = task;
  invoke_ = invoke;
  // Spinning only helps while every thread has a core.
  spins_ = helpers < cores_;
  running_.store(helpers, std::memory_order_relaxed);
  const std::uint64_t joins = finished_.value();
  for (std::size_t helper = 0; helper < helpers; ++helper) workers_[helper]->start.advance();

  const Clock::time_point start = Clock::now();
  std::exception_ptr error = attempt(0);
  finished_.awaitChangeFrom(joins, spins_ ? spinTimeAfter(start) : Duration::zero());
  for (std::size_t helper = 0; helper < helpers; ++helper) {
    if (!workers_[helper]->error) continue;
    const std::exception_ptr theirs = std::exchange(workers_[helper]->error, nullptr);
    if (!error) error = theirs;
  }
  if (error) std::rethrow_exception(error);
}

std::size_t ThreadPool::tryToStart(std::size_t parts) {
  try {
    if (parts > 1) startWorkers(parts - 1);
    return parts;
  } catch (const Error&) {
    return 1 + workers_.size();
  }
}

void ThreadPool::startWorkers(std::size_t workers) {
  workers_.reserve(workers);
  while (workers_.size() < workers) {
    auto worker = std::make_unique<Worker>();
    try {
      worker->thread = std::thread(&ThreadPool::serve, this, std::ref(*worker), 1 + workers_.size());
    } catch (const std::system_error& error) {
      throw Error(std::string("cannot start a worker thread: ") + error.what());
    }
    workers_.push_back(std::move(worker));
  }
}

void ThreadPool::serve(Worker& worker, std::size_t part) {
  startedByPool = true;
  Duration spinTime{};
  for (std::uint64_t served = 0;; ++served) {
    worker.start.awaitChangeFrom(served, spinTime);
    if (invoke_ == nullptr) return;
    const Clock::time_point start = Clock::now();
    if (std::exception_ptr error = attempt(part)) worker.error = std::move(error);
    spinTime = spins_ ? spinTimeAfter(start) : Duration::zero();
    if (running_.fetch_sub(1, std::memory_order_acq_rel) == 1) finished_.advance();
  }
}

std::exception_ptr ThreadPool::attempt(std::size_t part) const noexcept {
  try {
    invoke_(task_, part);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace skel::detail
