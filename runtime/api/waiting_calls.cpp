#include "api/waiting_calls.hpp"

#include "api/batch.hpp"
#include "api/chains.hpp"
#include "api/idle_timer.hpp"
#include "api/runtime.hpp"
#include "plan/patience.hpp"

#include <bit>

namespace skel::detail {
namespace {

/// A batch, and the thread that records in it.
struct Desk {
  ForkSafeMutex mutex;
  Batch batch;
  const void* owner = nullptr;
  /// The devices of a farm's task.
  DeviceSet* devices = nullptr;
  /// Since when a GPU could have been at work on the waiting calls, if they are worth starting.
  std::optional<Instant> idleSince;
};

/// The desk at which this thread has last recorded. Another may have taken it since.
constinit thread_local Desk* lastDesk = nullptr;
/// Whether that may have waiting calls, and whether the thread holds any of them.
constinit thread_local bool hasRecorded = false;
constinit thread_local bool isInGroup = false;
constinit std::atomic<bool> isExiting{false};

bool isOwn(const Desk& desk) { return desk.owner == &lastDesk; }

class Desks final : public Waiters {
 public:
  /// It is never destroyed, as containers are used during exit.
  static Desks& all() {
    static auto& desks = *new Desks;
    return desks;
  }

  void settle(Storage& storage, bool changes) override {
    const std::uint64_t bits = storage.waitBits();
    // A failure must not run this thread's group while a desk is locked.
    const bool wasInGroup = std::exchange(isInGroup, false);
    forEachIn(changes ? bits : bits >> 32U, [&](Desk& desk) {
      const std::lock_guard guard(desk.mutex);
      desk.batch.settle(storage, changes, {"other code has used one of its containers first", isOwn(desk)});
    });
    isInGroup = wasInGroup;
  }

  void swap(Storage& first, Storage& second) noexcept override {
    whileLocked(first.waitBits() | second.waitBits(), [&](std::uint64_t bits) {
      first.swapWithWaitBits(second);
      forEachIn(bits, [&](Desk& desk) { desk.batch.follow(first, second); });
    });
  }

  void letGo(Storage& storage) noexcept override {
    forEachIn(storage.waitBits(), [](Desk& desk) {
      const std::lock_guard guard(desk.mutex);
      desk.batch.run({"one of its containers could not take it along", isOwn(desk), false}, true);
    });
    if (storage.waitBits() == 0) return;
    std::fputs("skel: a call that was waiting to run has failed where nothing can be thrown\n", stderr);
    std::abort();
  }

  void takeOver(Storage& storage) noexcept override {
    auto* const orphan = new (std::nothrow) Storage(storage.elementSize(), storage.elementAlign());
    if (orphan == nullptr) return letGo(storage);
    whileLocked(storage.waitBits(), [&](std::uint64_t bits) {
      // Another thread may have run the calls meanwhile.
      if (storage.waitBits() == 0) return delete orphan;
      orphan->setDistribution(storage.distribution());
      storage.swapWithWaitBits(*orphan);
      orphan->addWaitBits(WaitBits::orphan, *this);
      forEachIn(bits, [&](Desk& desk) { desk.batch.follow(storage, *orphan); });
      forEachIn(bits, [](Desk& desk) { desk.batch.prune(); });
    });
  }

  /// Locks this thread's desk, or finds it one. The lock is empty if every desk is in use.
  std::unique_lock<ForkSafeMutex> lockOwn() {
    if (lastDesk != nullptr) {
      if (std::unique_lock guard(lastDesk->mutex); isOwn(*lastDesk)) return guard;
    }
    // Threads that have ended may have left calls, which then run to make room.
    for (const bool evicts : {false, true}) {
      for (Desk& desk : desks_) {
        std::unique_lock guard(desk.mutex, std::try_to_lock);
        if (guard && evicts) desk.batch.run({"too many threads have calls that wait", false, false}, true);
        if (!guard || !desk.batch.isEmpty()) continue;
        used_ |= WaitBits::user(desk.batch.number());
        desk.owner = &lastDesk;
        lastDesk = &desk;
        return guard;
      }
    }
    lastDesk = nullptr;
    hasRecorded = false;
    return {};
  }

  void runAll(Demand demand, bool all) {
    forEachIn(used_, [&](Desk& desk) {
      const std::lock_guard guard(desk.mutex);
      desk.batch.run(demand, all);
    });
  }

  IdleTimer timer{[]() noexcept { return all().runIdle(); }};

 private:
  Desks() {
    for (unsigned number = 0; number < desks_.size(); ++number) desks_[number].batch.setNumber(number);
  }

  template <class Visit> void forEachIn(std::uint64_t bits, const Visit& visit) {
    for (bits &= WaitBits::anyUser; bits != 0; bits &= bits - 1) visit(desks_[std::countr_zero(bits)]);
  }

  template <class Work> void whileLocked(std::uint64_t bits, const Work& work) {
    forEachIn(bits, [](Desk& desk) { desk.mutex.lock(); });
    work(bits);
    forEachIn(bits, [](Desk& desk) { desk.mutex.unlock(); });
  }

  /// Returns whether any calls are left to watch.
  bool runIdle() {
    bool watches = false;
    forEachIn(used_, [&](Desk& desk) {
      const std::unique_lock guard(desk.mutex, std::try_to_lock);
      if (guard && !desk.batch.hasWaiting()) desk.idleSince.reset();
      if (guard && desk.idleSince && now() - *desk.idleSince >= IdleTimer::period) {
        devicesOfTask = desk.devices;
        desk.batch.run({"the host has taken too long to make the next call", false, false});
        devicesOfTask = nullptr;
        desk.idleSince.reset();
      }
      watches = watches || !guard || desk.idleSince;
    });
    return watches;
  }

  std::array<Desk, WaitBits::batches> desks_;
  std::atomic<std::uint64_t> used_{0};
};

/// Runs `work` on this thread's batch, if it may have waiting calls.
template <class Work> void withRecorded(const Work& work) {
  if (!hasRecorded) return;
  const std::lock_guard guard(lastDesk->mutex);
  if (isOwn(*lastDesk)) work(lastDesk->batch);
}

void runOwn(const Demand& demand) {
  isInGroup = false;
  withRecorded([&](Batch& batch) { batch.run(demand); });
  hasRecorded = false;
}

/// The group's earlier calls, and their failures, come first.
void endGroupBeforeFailure() {
  if (isInGroup) runOwn({"a later call has failed", true});
}

/// Opens the devices, as a bad setting must throw at the call.
Patience patienceOf(const Call& call) {
  Machine& machine = Runtime::current().machine;
  const std::lock_guard guard(machine);
  machine.open();
  const Patience patience = patienceOf(call, machine.memoryLimit());
  // The host's cores are no more idle than they would be if the call had run at once.
  const bool isAsynchronous = std::ranges::any_of(machine.deviceSet().shares, [&](Share share) {
    return !machine.device(share.device).properties().onHost;
  });
  return patience == Patience::brief && !isAsynchronous ? Patience::any : patience;
}

/// Returns false if the call has to run without being recorded.
bool record(Call call, const Member* member) {
  Desks& desks = Desks::all();
  Bindings bindings;
  Patience patience = Patience::none;
  try {
    listBindings(call, bindings);
    call.bindings = bindings;
    patience = patienceOf(call);
  } catch (const std::exception&) {
    return false;
  }
  const bool goesOn = member != nullptr && !member->isLast;
  if (patience == Patience::none && !goesOn && !hasRecorded) return false;

  std::unique_lock<ForkSafeMutex> guard = desks.lockOwn();
  if (!guard) return false;
  Desk& desk = *lastDesk;
  const std::uint64_t own = WaitBits::user(desk.batch.number()) | WaitBits::writer(desk.batch.number());
  bool isBlocked = false;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    const Storage* const storage = operand.storage;
    if (storage == nullptr || storage->waitBits() == 0) return;
    isBlocked = isBlocked || !storage->isWaitedForBy(desks) ||
                (storage->waitBits() & ~own &
                 (writes(operand.access) ? WaitBits::anyUser : WaitBits::anyWriter)) != 0;
  });
  // Calls of another thread have to run first. That is rare enough to go without fusion.
  if (isBlocked) return false;

  RecordedCall* recorded = nullptr;
  try {
    recorded = &desk.batch.record(call, desks);
  } catch (const std::bad_alloc&) {
    return false;
  }
  hasRecorded = true;
  desk.devices = devicesOfTask;
  recorded->isUrgent = patience == Patience::none;
  recorded->makesPrivateResult = member != nullptr && member->makesPrivateResult;
  if (goesOn) {
    recorded->call.result = nullptr;
    beforeFailure.store(endGroupBeforeFailure, std::memory_order_relaxed);
  }
  if (patience == Patience::brief) desk.idleSince = now();
  isInGroup = goesOn;
  if (goesOn) return true;

  desk.batch.release(member != nullptr);
  hasRecorded = desk.batch.hasWaiting();
  if (!hasRecorded) desk.idleSince.reset();
  if (desk.idleSince && !desks.timer.wake()) desk.batch.run({"no thread can watch over it", true});
  return true;
}

}  // namespace

void submit(const Call& call, const Member* member) {
  if ((member != nullptr || firstChainWith(call.program->id) != nullptr) && record(call, member)) return;
  runRecorded();
  run(call);
}

void runRecorded() { runOwn({"skelc has no kernel for it and the next call; --report says why", true}); }

void deliverResultTo(void* result) {
  withRecorded([&](Batch& batch) {
    if (RecordedCall* const recorded = batch.lacksResult()) recorded->call.result = result;
  });
}

void settleContainers(const Call& call) {
  forEachDataUsed(call, [](const Operand& operand, std::size_t /*count*/) {
    if (operand.storage != nullptr) operand.storage->settle(writes(operand.access));
  });
}

void runWaitingCalls(const char* reason) {
  runOwn({reason, true});
  Desks::all().runAll({reason, false, false}, false);
}

void runRecordedQuietly(const char* reason) noexcept { runOwn({reason, true, false}); }

void createBatches() { Desks::all(); }

void settleBeforeFork() noexcept { Desks::all().runAll({"the process has forked", false, false}, true); }

void settleAtExit() noexcept {
  isExiting = true;
  Desks::all().timer.stop();
  // The provider of proxies ends the program within a time limit, so this must not wait for another thread.
  if (!Runtime::current().machine.hasProxies())
    Desks::all().runAll({"the program has ended", false, false}, false);
}

void addChains(std::span<const FusedProgram> chains) noexcept {
  try {
    std::ranges::for_each(chains, linkChain);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the calls run one by one.
  }
}

void removeChains(std::span<const FusedProgram> chains) noexcept {
  if (isExiting) return;
  std::ranges::for_each(chains, unlinkChain);
  Desks::all().runAll({"its library has been unloaded", false, false}, true);
}

}  // namespace skel::detail
