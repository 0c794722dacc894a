#include "team.hpp"

#include <skel/error.hpp>

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

namespace skel::detail {
namespace {

/// Long enough to bridge the gap between the calls of a chain, where sleeping would cost more than the work.
constexpr std::chrono::microseconds spinTime{50};

thread_local bool startedByTeam = false;

}  // namespace

bool onTeamThread() { return startedByTeam; }

void lendThreadToUser() { startedByTeam = false; }

void Team::Signal::advance() {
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

void Team::Signal::awaitChangeFrom(std::uint64_t seen, bool spinFirst) {
  if (spinFirst) {
    // On a busy machine the other thread may be waiting for this very core.
    const bool sharesCore = core_.load(std::memory_order_relaxed) == sched_getcpu();
    const auto limit = std::chrono::steady_clock::now() + spinTime;
    while (std::chrono::steady_clock::now() < limit) {
      if (value() != seen) return;
      sharesCore ? std::this_thread::yield() : relaxCore();
    }
  }
  std::unique_lock lock(mutex_);
  sleeps_.store(true);
  changed_.wait(lock, [&] { return value_.load() != seen; });
  sleeps_.store(false);
}

struct Team::Worker {
  Signal start;
  std::exception_ptr error;
  std::thread thread;
};

Team::Team() : cores_(availableCores()) {}

Team::~Team() {
  invoke_ = nullptr;
  for (const auto& worker : workers_) {
    worker->start.advance();
    worker->thread.join();
  }
}

void Team::forkAndJoin(std::size_t parts, const void* task, Invoke invoke) {
  if (parts == 0) return;
  const std::size_t helpers = parts - 1;
  hire(helpers);
  task_ = task;
  invoke_ = invoke;
  // Spinning only helps while every thread has a core.
  spins_ = helpers < cores_;
  running_.store(helpers, std::memory_order_relaxed);
  const std::uint64_t joins = finished_.value();
  for (std::size_t helper = 0; helper < helpers; ++helper) workers_[helper]->start.advance();

  std::exception_ptr error = attempt(0);
  finished_.awaitChangeFrom(joins, spins_);
  for (std::size_t helper = 0; helper < helpers; ++helper) {
    if (!workers_[helper]->error) continue;
    const std::exception_ptr theirs = std::exchange(workers_[helper]->error, nullptr);
    if (!error) error = theirs;
  }
  if (error) std::rethrow_exception(error);
}

std::size_t Team::muster(std::size_t parts) {
  try {
    if (parts > 1) hire(parts - 1);
    return parts;
  } catch (const Error&) {
    return 1 + workers_.size();
  }
}

void Team::hire(std::size_t workers) {
  workers_.reserve(workers);
  while (workers_.size() < workers) {
    auto worker = std::make_unique<Worker>();
    try {
      worker->thread = std::thread(&Team::serve, this, std::ref(*worker), 1 + workers_.size());
    } catch (const std::system_error& error) {
      throw Error(std::string("cannot start a worker thread: ") + error.what());
    }
    workers_.push_back(std::move(worker));
  }
}

void Team::serve(Worker& worker, std::size_t part) {
  startedByTeam = true;
  bool spins = false;
  for (std::uint64_t served = 0;; ++served) {
    worker.start.awaitChangeFrom(served, spins);
    if (invoke_ == nullptr) return;
    spins = spins_;
    if (std::exception_ptr error = attempt(part)) worker.error = std::move(error);
    if (running_.fetch_sub(1, std::memory_order_acq_rel) == 1) finished_.advance();
  }
}

std::exception_ptr Team::attempt(std::size_t part) const noexcept {
  try {
    invoke_(task_, part);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace skel::detail
