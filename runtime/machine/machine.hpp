// The list of devices in use, and the lock that guards them. The thread that holds the lock has every device
// to itself, except those that are busy with a farm's task. A thread that needs containers locks those first.
#pragma once

#include "device/backend.hpp"
#include "machine/device_set.hpp"
#include "plan/coherence.hpp"
#include "profiling/profiler.hpp"
#include "support/lock_rule.hpp"

#include <skel/detail/storage/fork_safe_mutex.hpp>

namespace skel::detail {

class Machine {
 public:
  /// `onOpened` is called once, when the devices have started.
  explicit Machine(void (*onOpened)(const Machine&)) : onOpened_(onOpened) {}

  void lock() {
    assertNotLocked();
    mutex_.lock();
    noteHeld(true);
  }
  [[nodiscard]] bool tryLock() {
    if (!mutex_.try_lock()) return false;
    noteHeld(true);
    return true;
  }
  void unlock() {
    assertLocked();
    noteHeld(false);
    mutex_.unlock();
  }
  /// Any machine will do, as a plug-in with a runtime of its own may be handed the program's containers.
  void assertLocked() const {
    assertLockRule(heldByThisThread != nullptr, "this thread must hold the machine");
  }
  void assertNotLocked() const {
    assertLockRule(heldByThisThread != this, "the machine must be the last lock taken, and taken once");
  }

  // These members need no lock.

  /// Whether this process was forked after the first call, and so lacks the devices and their threads.
  [[nodiscard]] bool isForked() const { return ownerDepth_ && *ownerDepth_ != forkDepth; }
  void refuseIfForked() const;
  /// Tasks that share a device hold this mutex for a whole call, so that they wait with no other lock held.
  [[nodiscard]] std::mutex& turnOn(std::size_t index) const { return states_[index].turn; }
  /// A busy device runs a task's steps while the machine is unlocked. Only the lock's holder makes one busy.
  void setBusy(std::size_t index, bool isBusy) const;
  /// The most data to put in this process alone, if the devices are spread over several.
  [[nodiscard]] static std::optional<std::size_t> mostLocalBytes();

  // The rest need the lock, held by the calling thread or by the thread that it works for.

  /// Reads the settings and starts the devices, unless that has succeeded before.
  void open();
  /// This is zero until the machine is open.
  [[nodiscard]] std::size_t deviceCount() const { return devices_.size(); }
  [[nodiscard]] Backend& device(std::size_t index) const { return *devices_[index]; }
  /// The memory in which a device works.
  [[nodiscard]] Holder holderFor(std::size_t index) const {
    return device(index).properties().inPlace ? Holder::host : deviceHolder(index);
  }
  [[nodiscard]] DirectLink links() const;
  /// The devices that the calling thread's calls are split between.
  [[nodiscard]] DeviceSet& deviceSet() { return devicesOfTask != nullptr ? *devicesOfTask : deviceSet_; }
  /// The devices for calls that are not made by a farm's task.
  [[nodiscard]] DeviceSet& mainDeviceSet() { return deviceSet_; }
  /// How many devices skel::devices() lists on this thread, and the index of the one at a place in that list.
  [[nodiscard]] std::size_t listedCount() const {
    return devicesOfTask != nullptr ? devicesOfTask->shares.size() : deviceCount();
  }
  [[nodiscard]] std::size_t listed(std::size_t place) const {
    return devicesOfTask != nullptr ? devicesOfTask->shares[place].device : place;
  }
  /// Waits until a device is not busy. It cannot become busy again while the lock is held.
  void claim(std::size_t index) const {
    if (states_[index].isBusy.load(std::memory_order_acquire)) states_[index].isBusy.wait(true);
  }
  /// Whether the devices are proxies (Backend::Properties::isProxy). Either all are, or none.
  [[nodiscard]] bool hasProxies() const { return hasProxies_; }
  /// Whether SKEL_DEVICES is `auto`.
  [[nodiscard]] bool isTuned() const { return isTuned_; }
  /// SKEL_THREADS, or the cores that the process may use.
  [[nodiscard]] std::size_t hostThreads() const { return cpuThreads_; }
  [[nodiscard]] HostVectors hostVectors() const { return hostVectors_; }
  /// SKEL_MEMORY_LIMIT, or the largest size_t if it is not set.
  [[nodiscard]] std::size_t memoryLimit() const { return memoryLimit_; }
  /// This is null unless calls are being profiled or traced.
  [[nodiscard]] Profiler* profiler() const { return profiler_.get(); }
  [[nodiscard]] std::unique_ptr<Profiler> takeProfiler() { return std::move(profiler_); }

  /// These call Backend::run and Backend::reduce, and time them if there is a profiler.
  void run(std::size_t index, const Call& call, const Step& step) const {
    assertMayUse(index);
    const Profiler::DeviceWork work(profiler(), index, Activity::compute);
    device(index).run(call, step);
  }
  void reduce(std::size_t index, const Call& call, const Step& step, void* result) const {
    assertMayUse(index);
    const Profiler::DeviceWork work(profiler(), index, Activity::compute);
    device(index).reduce(call, step, result);
  }
  /// Waits for the devices that skel::devices() lists.
  void wait();

  /// Puts the host's cores in a device's place, once `saveData` has copied what it needs to that successor.
  void replaceByHost(std::size_t index, const std::function<void(Backend& successor)>& saveData);

 private:
  struct DeviceState {
    std::mutex turn;
    std::atomic<bool> isBusy{false};
  };

  void noteHeld(bool isHeld) {
    heldByThisThread = isHeld ? this : nullptr;
    isHeld_.store(isHeld, std::memory_order_relaxed);
  }
  void assertMayUse(std::size_t index) const {
    const bool isBusy = states_[index].isBusy.load(std::memory_order_relaxed);
    assertLockRule(heldByThisThread == this ? !isBusy : isBusy || isHeld_.load(std::memory_order_relaxed),
                   "a device must be claimed under the machine's lock, or be busy with the caller's task");
  }

  static inline constinit thread_local const Machine* heldByThisThread = nullptr;
  std::atomic<bool> isHeld_{false};
  ForkSafeMutex mutex_;
  void (*onOpened_)(const Machine&);
  /// Devices that have been replaced are kept, as buffers may still point to them.
  std::vector<std::unique_ptr<Backend>> retired_;
  std::vector<std::unique_ptr<Backend>> devices_;
  std::size_t cpuThreads_ = 1;
  HostVectors hostVectors_ = HostVectors::baseline;
  std::size_t memoryLimit_ = SIZE_MAX;
  /// The forkDepth of the first call.
  std::optional<std::uint32_t> ownerDepth_;
  bool hasProxies_ = false;
  bool isTuned_ = false;
  std::unique_ptr<DeviceState[]> states_;
  DeviceSet deviceSet_;
  std::unique_ptr<Profiler> profiler_;
};

}  // namespace skel::detail
