#include "execution/call_locks.hpp"

#include "memory/placement.hpp"
#include "plan/operands.hpp"

namespace skel::detail {

CallLocks::CallLocks(const Call& call, Registry& registry) : registry_(registry) {
  machine_.assertNotLocked();
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    if (operand.storage == nullptr) return;
    Held* place = std::ranges::lower_bound(containers_, operand.storage, {}, &Held::storage);
    if (place == containers_.end() || place->storage != operand.storage)
      place = containers_.insert(place, {operand.storage, false});
    place->isWritten |= writes(operand.access);
  });
  if (devicesOfTask != nullptr) {
    machine_.refuseIfForked();
    turns_ = devicesOfTask->shares;
  }
  for (const Share share : turns_) machine_.turnOn(share.device).lock();
  lock();
}

CallLocks::~CallLocks() {
  unlock();
  for (const Share share : turns_) machine_.turnOn(share.device).unlock();
}

void CallLocks::lock() {
  for (const Held held : containers_) held.storage->lock();
  holdsInputs_ = true;
  machine_.lock();
}

void CallLocks::unlock() {
  machine_.unlock();
  for (const Held held : containers_) {
    if (holdsInputs_ || held.isWritten) held.storage->unlock();
  }
}

void CallLocks::retakeInputs() {
  if (holdsInputs_) return;
  unlock();
  lock();
}

CallLocks::Unlocked::Unlocked(CallLocks& locks, const Partition& partition, bool sharesInputs)
    : machine_(locks.machine_), partition_(partition) {
  for (const Held held : locks.containers_) pinned_.push_back(&locks.registry_.placementOf(*held.storage));
  for (std::size_t k = 0; k < pinned_.size(); ++k) {
    try {
      pinned_[k]->pin(partition);
    } catch (const std::bad_alloc&) {
      while (k != 0) pinned_[--k]->unpin(partition);
      throw;
    }
  }
  for (std::size_t part = 0; part < partition.parts(); ++part) machine_.setBusy(partition.device(part), true);
  machine_.unlock();
  if (!sharesInputs) return;
  locks.holdsInputs_ = false;
  for (const Held held : locks.containers_) {
    if (!held.isWritten) held.storage->unlock();
  }
}

CallLocks::Unlocked::~Unlocked() {
  // The devices are freed first, as the thread that holds the machine may be waiting for them.
  for (std::size_t part = 0; part < partition_.parts(); ++part)
    machine_.setBusy(partition_.device(part), false);
  machine_.lock();
  for (Placement* const placement : pinned_) placement->unpin(partition_);
}

}  // namespace skel::detail
