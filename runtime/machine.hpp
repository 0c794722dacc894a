// The devices in use, their worker threads and the counters. Whoever holds the lock has the devices to
// itself, but for those that are busy with a farm's task; a thread that needs containers locks those first.
#pragma once

#include "backend.hpp"
#include "coherence.hpp"
#include "crew.hpp"
#include "profiling/recorder.hpp"

#include <skel/detail/fork_safe_mutex.hpp>
#include <skel/runtime.hpp>

#include <optional>

namespace skel::detail {

class Placement;
class Tuner;

/// A Transfer with addresses. From Holder::fill, `source` is the one value.
struct Move {
  Holder from = Holder::host;
  Holder to = Holder::host;
  std::byte* target = nullptr;
  const std::byte* source = nullptr;
  std::size_t count = 0;
  std::size_t elementSize = 0;
};

using Moves = InlineVector<Move, 8>;

class Machine {
 public:
  Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// The process's machine. It is never destroyed, as containers are used during exit.
  static Machine& current();
  /// Makes `machine` the current one and returns the one before, so that one process can try several
  /// settings.
  static Machine* replaceCurrent(Machine* machine);

  void lock() { mutex_.lock(); }
  [[nodiscard]] bool tryLock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

  // These need no lock.

  [[nodiscard]] Stats stats() const;
  void enrol(Placement& placement);
  void withdraw(Placement& placement) noexcept;
  [[nodiscard]] bool isForked() const { return ownerDepth_ && *ownerDepth_ != forkDepth; }
  void refuseIfForked() const;
  /// Tasks that share a device hold this for a whole call, so that they wait with no other lock held.
  [[nodiscard]] std::mutex& turnOn(std::size_t index) const { return seats_[index].turn; }
  /// A busy device runs a task's steps while the machine is unlocked. Only the lock's holder makes one busy.
  void setBusy(std::size_t index, bool isBusy) const;

  // The rest need the lock.

  /// Reads the settings and starts the devices, unless that has succeeded before.
  void open();
  /// Zero until the machine is open.
  [[nodiscard]] std::size_t deviceCount() const { return devices_.size(); }
  [[nodiscard]] Backend& device(std::size_t index) const { return *devices_[index]; }
  /// The memory in which a device works.
  [[nodiscard]] Holder holderFor(std::size_t index) const {
    return device(index).properties().inPlace ? Holder::host : deviceHolder(index);
  }
  [[nodiscard]] DirectLink links() const;
  /// The calling thread's.
  [[nodiscard]] Crew& crew() { return crewOfTask != nullptr ? *crewOfTask : crew_; }
  /// How many devices skel::devices() lists on this thread, and which one has a place in that list.
  [[nodiscard]] std::size_t listedCount() const {
    return crewOfTask != nullptr ? crewOfTask->shares.size() : deviceCount();
  }
  [[nodiscard]] std::size_t listed(std::size_t place) const {
    return crewOfTask != nullptr ? crewOfTask->shares[place].device : place;
  }
  /// Waits until a device is not busy. It stays so while the lock is held.
  void claim(std::size_t index) const {
    if (seats_[index].isBusy.load(std::memory_order_acquire)) seats_[index].isBusy.wait(true);
  }
  /// Every device is reached by messages, so that asking for work takes no time worth a thread.
  [[nodiscard]] bool spansRanks() const { return spansRanks_; }
  /// Whether waiting for a device lets others go on: there are some, and none shares its rank's one thread.
  [[nodiscard]] bool isWorthDraining(std::size_t index) const;
  /// Null unless SKEL_DEVICES is `auto`.
  [[nodiscard]] Tuner* tuner() const { return tuner_.get(); }
  /// Null unless calls are being profiled or traced.
  [[nodiscard]] Recorder* recorder() const { return recorder_.get(); }

  /// Backend::run and Backend::reduce, timed if there is a recorder. The device is claimed, or busy for the
  /// caller.
  void run(std::size_t index, const Call& call, const Step& step) const {
    const Recorder::DeviceWork work(recorder(), index, Activity::compute);
    device(index).run(call, step);
  }
  void reduce(std::size_t index, const Call& call, const Step& step, void* result) const {
    const Recorder::DeviceWork work(recorder(), index, Activity::compute);
    device(index).reduce(call, step, result);
  }

  /// Carries out and counts moves, none of which reads what another writes.
  void execute(std::span<const Move> moves);
  /// Carries out and counts one move on the calling thread.
  void execute(const Move& move);
  /// The same, on devices that are claimed, or busy for the caller.
  void carryOut(const Move& move);
  void countPass() { passes_.store(passes_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
  [[nodiscard]] std::size_t passes() const { return passes_.load(std::memory_order_relaxed); }
  /// For copies on a device's second queue. Any thread may call it.
  void countCopies(std::size_t toDevice, std::size_t toHost) {
    bytesToDevice_ += toDevice;
    bytesToHost_ += toHost;
  }
  /// For the devices that skel::devices() lists.
  void wait();

  /// The largest size_t if there is none.
  [[nodiscard]] std::size_t memoryLimit() const { return memoryLimit_; }
  /// Moves containers that are not needed from a device to the host, the longest unused first, until `bytes`
  /// are freed. Returns how many were.
  std::size_t evict(std::size_t device, std::size_t bytes,
                    const std::function<bool(const Placement&)>& isNeeded);

  /// Moves the GPUs' data to the host and replaces them by host devices. The CUDA driver shuts down before
  /// the destructors of statics that are older than the first call, and those may still use containers.
  void leaveGpus() noexcept;
  /// Prints the profile and ends the trace. Later calls are not recorded.
  void stopRecording();

 private:
  struct Seat {
    std::mutex turn;
    std::atomic<bool> isBusy{false};
  };

  void watchProcess();
  void claimFor(const Move& move) const;
  /// The device whose thread carries out a move to or from the host, or `deviceCount()` for the caller.
  [[nodiscard]] std::size_t carrierOf(const Move& move) const;

  ForkSafeMutex mutex_;
  /// Buffers may outlive the use of their device.
  std::vector<std::unique_ptr<Backend>> retired_;
  std::vector<std::unique_ptr<Backend>> devices_;
  std::size_t cpuThreads_ = 1;
  std::size_t memoryLimit_ = SIZE_MAX;
  /// The forkDepth of the first call.
  std::optional<std::uint32_t> ownerDepth_;
  bool spansRanks_ = false;
  std::unique_ptr<Seat[]> seats_;
  Crew crew_;
  std::unique_ptr<Tuner> tuner_;
  std::unique_ptr<Recorder> recorder_;

  ForkSafeMutex placementsMutex_;
  /// Each knows its index here.
  std::vector<Placement*> placements_;

  std::atomic<std::size_t> passes_{0};
  std::atomic<std::size_t> bytesToDevice_{0};
  std::atomic<std::size_t> bytesToHost_{0};
  std::atomic<std::size_t> bytesBetweenDevices_{0};
};

}  // namespace skel::detail
