// What the Machine does when the process forks or exits.
#include "backends/host.hpp"
#include "machine.hpp"
#include "placement.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

namespace skel::detail {
namespace {

/// A fork may come in the middle of the first call. It must not wait for that call, whose driver may need
/// fork's own lock, but only for the machine to exist.
[[gnu::constructor(101)]] void countForks() {
  pthread_atfork([] { Machine::current(); }, nullptr, [] { ++forkDepth; });
}

constinit std::atomic<bool> hasRecorded{false};
constinit std::atomic<bool> hasOwnGpu{false};

bool isOwnGpu(const std::unique_ptr<Backend>& device) {
  return device->properties().kind == DeviceKind::gpu && device->properties().rank == 0;
}

/// Runs after the destructors of statics, whose calls belong in the profile too. 101 is the latest allowed.
[[gnu::destructor(101)]] void stopRecordingAtExit() {
  // An MPI job has stopped recording as it ended.
  if (!hasRecorded || Machine::current().spansRanks()) return;
  Machine& machine = Machine::current();
  const std::lock_guard guard(machine);
  machine.stopRecording();
}

}  // namespace

void Machine::watchProcess() {
  if (recorder_) hasRecorded = true;
  if (std::ranges::any_of(devices_, isOwnGpu)) hasOwnGpu = true;
  static std::once_flag once;
  std::call_once(once, [] {
    // Registered after the driver has started, so it runs before the driver's own handler. If either
    // registration fails for want of memory, only use during exit or in a forked child is affected.
    static_cast<void>(std::atexit([] {
      // An MPI job must not wait for another thread's call to end.
      if (current().spansRanks() && !hasOwnGpu) return;
      const std::lock_guard guard(current());
      current().leaveGpus();
    }));
    static constexpr auto unlockBoth = [] {
      current().placementsMutex_.unlock();
      current().unlock();
    };
    pthread_atfork(
        [] {
          current().lock();
          current().placementsMutex_.lock();
        },
        unlockBoth,
        [] {
          // Destroying it would report the parent's calls a second time.
          [[maybe_unused]] const Recorder* const abandoned = current().recorder_.release();
          unlockBoth();
        });
  });
}

void Machine::leaveGpus() noexcept {
  if (isForked()) return;
  // Most of this is never read again, so saving it must not push the machine into swapping.
  std::size_t budget =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) / 4 * static_cast<std::size_t>(getpagesize());
  for (std::size_t index = 0; index < deviceCount(); ++index) claim(index);
  crew_.workspace.failureWords.clear();
  const std::lock_guard guard(placementsMutex_);
  for (std::size_t index = 0; index < deviceCount(); ++index) {
    if (!isOwnGpu(devices_[index])) continue;
    try {
      // The thread that serves rank 0's devices must be done with the driver.
      if (spansRanks_) device(index).wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): saving its data fails below.
    }
    try {
      retired_.reserve(retired_.size() + 1);
      std::unique_ptr<Backend> standIn = openCpuWithOwnMemory(device(index).properties().name, cpuThreads_);
      if (recorder_) recorder_->replaceDevice(index, *standIn);
      for (Placement* const placement : placements_) placement->evacuate(index, *standIn, budget);
      retired_.push_back(std::exchange(devices_[index], std::move(standIn)));
    } catch (const std::bad_alloc&) {
      // The GPU stays, and any later use of it throws.
      continue;
    }
  }
}

}  // namespace skel::detail
