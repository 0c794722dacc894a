#include "memory/host_access.hpp"

#include "plan/learner.hpp"

#include <array>

namespace skel::detail {
namespace {

/// Beyond this, tracking scattered `set`s costs more than filling the rest on the host.
constexpr std::size_t mostFragments = 256;

/// This has no lock and no destructor, as containers come and go on any thread, at exit and after a fork.
constinit std::array<std::atomic<void*>, 16> spareBlocks{};

}  // namespace

/// Locks the machine for a container's own use, and charges what moves to the call that last used it.
class HostAccess::Scope : detail::NonCopyable {
 public:
  Scope(const HostAccess& placement, const Storage& storage)
      : guard_(placement.machine_),
        work_(placement.machine_.profiler(), storage.profileMark().line, "host access"),
        maker_(placement.maker_),
        start_(maker_ != nullptr && maker_->isTiming() ? now() : Instant{}) {}
  ~Scope() {
    if (maker_ != nullptr) maker_->noteHostAccess(maker_->isTiming() ? now() - start_ : Duration{});
  }

 private:
  std::lock_guard<Machine> guard_;
  Profiler::HostWork work_;
  Learner* maker_;
  Instant start_;
};

void* HostAccess::operator new(std::size_t bytes) {
  for (std::atomic<void*>& spare : spareBlocks) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (void* const memory = spare.exchange(nullptr)) return memory;
  }
  return ::operator new(bytes);
}

void HostAccess::operator delete(void* memory) noexcept {
  for (std::atomic<void*>& spare : spareBlocks) {
    void* vacant = nullptr;
    if (spare.load(std::memory_order_relaxed) == nullptr && spare.compare_exchange_strong(vacant, memory))
      return;
  }
  ::operator delete(memory);
}

void HostAccess::bringToHost(Storage& storage) {
  const Scope scope(*this, storage);
  watch_.verify(storage, {0, storage.size()});
  fetch(storage, Holder::host, {0, storage.size()});
}

void HostAccess::read(Storage& storage, std::size_t first, std::size_t count, void* target) {
  const Scope scope(*this, storage);
  watch_.verify(storage, {first, first + count});
  copyOut(storage, {first, first + count}, Holder::host, static_cast<std::byte*>(target));
}

void HostAccess::write(Storage& storage, std::size_t first, std::size_t count, const void* source) {
  const Scope scope(*this, storage);
  ++version_.writes;
  if (storage.data_ == nullptr) fillOnDevicesIfLarge(storage);
  const Range range{first, first + count};
  const auto* const bytes = static_cast<const std::byte*>(source);
  const bool toHost = !coherence_.heldBy(Holder::host).overlapping(range).empty() ||
                      !coherence_.outsideDevices(range).empty();
  std::byte* const host = toHost ? storage.hostMemory() : nullptr;

  // Every copy is updated, so none of them becomes stale or fragmented.
  Moves moves;
  for (std::size_t device = 0; device < coherence_.devices(); ++device) {
    const Holder holder = deviceHolder(device);
    for (const Range held : coherence_.heldBy(holder).overlapping(range)) {
      const Range part = intersection(held, range);
      moves.push_back({Holder::host, holder, address(storage, holder, part.begin),
                       bytes + (part.begin - first) * elementSize_, part.size(), elementSize_});
    }
  }
  mover_.execute(moves);
  if (toHost) {
    std::memmove(host + first * elementSize_, source, count * elementSize_);
    coherence_.add(Holder::host, range);
    watch_.noteWritten(storage, range);
  }
  coherence_.remove(Holder::fill, range);
  coherence_.remove(Holder::spill, range);
  if (coherence_.heldBy(Holder::fill).ranges().size() > mostFragments ||
      coherence_.heldBy(Holder::host).ranges().size() > mostFragments) {
    retireFill(storage);
  }
}

void HostAccess::fillOnDevicesIfLarge(Storage& storage) {
  if (storage.size() * elementSize_ <= Machine::mostLocalBytes().value_or(SIZE_MAX) ||
      coherence_.outsideDevices({0, storage.size()}).empty())
    return;
  machine_.open();
  const Partition partition(storage.size(), machine_.deviceSet().shares);
  try {
    makeRoom(storage, partition, 0);
    fetch(storage, partition, 0);
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the host takes it, as for any streamed
                                  // container.
  }
}

void HostAccess::copyTo(Storage& storage, Storage& copy) {
  const Scope scope(*this, storage);
  watch_.verify(storage, {0, storage.size()});
  try {
    cloneInto(storage, copy);
  } catch (const OutOfMemory&) {
    copyOut(storage, {0, storage.size()}, Holder::host, copy.overwrite(storage.size()));
  }
}

void HostAccess::cloneInto(const Storage& storage, Storage& copy) {
  auto& clone = static_cast<HostAccess&>(registry_.placementOf(copy));
  const Range all{0, storage.size()};
  IntervalSet wantedOnHost = coherence_.outsideDevices(all);
  if (storage.fillValue() != nullptr) copy.setFillValue(storage.fillValue());
  for (const Range range : coherence_.heldBy(Holder::fill).ranges()) {
    clone.coherence_.add(Holder::fill, range);
    wantedOnHost.remove(range);
  }

  Moves moves;
  const auto cloneHeld = [&](Holder holder, std::span<const Range> held) {
    if (held.empty()) return;
    clone.makeRoom(copy, holder, hull(held.front(), held.back()));
    for (const Range range : held) {
      planMoves(storage, range, holder, clone.address(copy, holder, range.begin), moves);
      clone.coherence_.add(holder, range);
    }
  };
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    IntervalSet held = coherence_.heldBy(deviceHolder(device));
    held.remove(coherence_.heldBy(Holder::fill));
    for (const Allocation& allocation : devices_[device].allocations)
      cloneHeld(deviceHolder(device), held.overlapping(allocation.range));
  }
  cloneHeld(Holder::host, wantedOnHost.ranges());
  mover_.execute(moves);
}

void HostAccess::resize(Storage& storage, std::size_t size, const void* value) {
  const Scope scope(*this, storage);
  watch_.verify(storage, {0, storage.size()});
  watch_.stop();
  ++version_.writes;
  if (value == nullptr) return coherence_.discard({size, everyIndex.end});
  if (storage.fillValue() == nullptr || std::memcmp(storage.fillValue(), value, elementSize_) != 0) {
    retireFill(storage);
    storage.setFillValue(value);
  }
  coherence_.add(Holder::fill, {storage.size(), size});
}

void HostAccess::retireFill(Storage& storage) {
  const IntervalSet rest = coherence_.outsideDevices({0, storage.size()});
  for (const Range range : rest.ranges()) fetch(storage, Holder::host, range);
  coherence_.remove(Holder::fill, everyIndex);
}

}  // namespace skel::detail
