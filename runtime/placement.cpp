#include "placement.hpp"

#include "backends/host.hpp"
#include "devices.hpp"
#include "tuning/learner.hpp"

#include <array>
#include <thread>

namespace skel::detail {
namespace {

constexpr Range everything{0, SIZE_MAX};

/// Beyond this, tracking scattered `set`s costs more than filling the rest on the host.
constexpr std::size_t mostFragments = 256;

/// Lock-free, and never destroyed: containers come and go on any thread, during exit and after a fork.
constinit std::array<std::atomic<void*>, 16> spareBlocks{};

}  // namespace

/// Locks the machine for a container's own use, and charges what moves to the call that last used it.
class Placement::HostAccess {
 public:
  HostAccess(const Placement& placement, const Storage& storage)
      : guard_(placement.machine_),
        work_(placement.machine_.recorder(), storage.profileMark().line, "host access"),
        maker_(placement.maker_),
        start_(maker_ != nullptr && maker_->isTiming() ? now() : Instant{}) {}
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;
  ~HostAccess() {
    if (maker_ != nullptr) maker_->noteHostAccess(maker_->isTiming() ? now() - start_ : Duration{});
  }

 private:
  std::lock_guard<Machine> guard_;
  Recorder::HostWork work_;
  Learner* maker_;
  Instant start_;
};

void* Placement::operator new(std::size_t bytes) {
  for (std::atomic<void*>& spare : spareBlocks) {
    if (spare.load(std::memory_order_relaxed) == nullptr) continue;
    if (void* const memory = spare.exchange(nullptr)) return memory;
  }
  return ::operator new(bytes);
}

void Placement::operator delete(void* memory) noexcept {
  for (std::atomic<void*>& spare : spareBlocks) {
    void* vacant = nullptr;
    if (spare.load(std::memory_order_relaxed) == nullptr && spare.compare_exchange_strong(vacant, memory))
      return;
  }
  ::operator delete(memory);
}

Placement& Placement::of(Storage& storage, Machine& machine) {
  if (storage.residence() == nullptr) storage.attach(new Placement(storage, machine));
  return static_cast<Placement&>(*storage.residence());
}

Placement::Placement(const Storage& storage, Machine& machine)
    : machine_(machine), elementSize_(storage.elementSize()) {
  if (storage.onHost()) coherence_.add(Holder::host, {0, storage.size()});
  if (storage.fillValue() != nullptr) coherence_.add(Holder::fill, {0, storage.size()});
  machine_.enrol(*this);
}

Placement::~Placement() {
  // Non-const access by one task drops the devices' copies, which another task may be reading.
  while (pins_ != 0 && !machine_.isForked()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  machine_.withdraw(*this);
}

void Placement::bringToHost(Storage& storage) {
  const HostAccess access(*this, storage);
  fetch(storage, Holder::host, {0, storage.size()});
}

void Placement::read(Storage& storage, std::size_t first, std::size_t count, void* target) {
  const HostAccess access(*this, storage);
  copyOut(storage, {first, first + count}, Holder::host, static_cast<std::byte*>(target));
}

void Placement::write(Storage& storage, std::size_t first, std::size_t count, const void* source) {
  const HostAccess access(*this, storage);
  if (openDevicesOfRanks != nullptr && storage.data_ == nullptr) fillOnRanks(storage);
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
  machine_.execute(moves);
  if (toHost) {
    std::memmove(host + first * elementSize_, source, count * elementSize_);
    coherence_.add(Holder::host, range);
  }
  coherence_.remove(Holder::fill, range);
  coherence_.remove(Holder::spill, range);
  if (coherence_.heldBy(Holder::fill).ranges().size() > mostFragments ||
      coherence_.heldBy(Holder::host).ranges().size() > mostFragments) {
    retireFill(storage);
  }
}

void Placement::fillOnRanks(Storage& storage) {
  if (storage.size() * elementSize_ <= mostBytesForOneRank ||
      coherence_.outsideDevices({0, storage.size()}).empty())
    return;
  machine_.open();
  const Partition partition(storage.size(), machine_.crew().shares);
  try {
    makeRoom(storage, partition, 0);
    fetch(storage, partition, 0);
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the host takes it, as for any streamed
                                  // container.
  }
}

void Placement::copyTo(Storage& storage, Storage& copy) {
  const HostAccess access(*this, storage);
  try {
    cloneInto(storage, copy);
  } catch (const OutOfMemory&) {
    copyOut(storage, {0, storage.size()}, Holder::host, copy.overwrite(storage.size()));
  }
}

void Placement::cloneInto(const Storage& storage, Storage& copy) {
  Placement& clone = of(copy, machine_);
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
    for (const Window& window : devices_[device].windows)
      cloneHeld(deviceHolder(device), held.overlapping(window.range));
  }
  cloneHeld(Holder::host, wantedOnHost.ranges());
  machine_.execute(moves);
}

void Placement::resize(Storage& storage, std::size_t size, const void* value) {
  const HostAccess access(*this, storage);
  if (value == nullptr) return coherence_.discard({size, everything.end});
  if (storage.fillValue() == nullptr || std::memcmp(storage.fillValue(), value, elementSize_) != 0) {
    retireFill(storage);
    storage.setFillValue(value);
  }
  coherence_.add(Holder::fill, {storage.size(), size});
}

void Placement::retireFill(Storage& storage) {
  const IntervalSet rest = coherence_.outsideDevices({0, storage.size()});
  for (const Range range : rest.ranges()) fetch(storage, Holder::host, range);
  coherence_.remove(Holder::fill, everything);
}

void Placement::makeRoom(Storage& storage, const Partition& partition, std::size_t first) {
  for (std::size_t device = 0; device < partition.parts(); ++device) {
    makeRoom(storage, machine_.holderFor(partition.device(device)), partition.block(device).shifted(first));
  }
}

void Placement::makeRoom(Storage& storage, Holder holder, Range range) {
  isLent_ = false;
  if (holder == Holder::host) {
    const std::byte* const before = storage.data_;
    if (storage.hostMemory() != before) adviseLargePages(storage.data_, storage.size() * elementSize_);
    return;
  }
  lastUse_ = machine_.passes();
  const std::size_t device = deviceOf(holder);
  if (devices_.size() <= device) devices_.extendTo(machine_.deviceCount());
  Windows& windows = devices_[device].windows;
  if (windows.contain(range)) return;

  machine_.claim(device);
  const Range grown = windows.grownFor(range);
  Buffer buffer(machine_.device(device), grown.size() * elementSize_, storage.elementAlign());
  for (const Range held : coherence_.heldBy(holder).overlapping(grown)) {
    machine_.execute({holder, holder, buffer.data() + (held.begin - grown.begin) * elementSize_,
                      address(storage, holder, held.begin), held.size(), elementSize_});
  }
  windows.add({std::move(buffer), grown});
}

void Placement::fetch(Storage& storage, const Partition& partition, std::size_t first) {
  Moves moves;
  bool allHeld = true;
  for (std::size_t device = 0; device < partition.parts(); ++device) {
    const Holder holder = machine_.holderFor(partition.device(device));
    const Range block = partition.block(device).shifted(first);
    if (!lost_ && coherence_.heldBy(holder).contains(block)) continue;
    allHeld = false;
    planMoves(storage, block, holder, address(storage, holder, block.begin), moves);
  }
  if (allHeld) return;
  machine_.execute(moves);
  for (std::size_t device = 0; device < partition.parts(); ++device) {
    coherence_.add(machine_.holderFor(partition.device(device)), partition.block(device).shifted(first));
  }
}

void Placement::fetch(Storage& storage, Holder holder, Range range) {
  if (!lost_ && coherence_.heldBy(holder).contains(range)) return;
  makeRoom(storage, holder, range);
  copyOut(storage, range, holder, address(storage, holder, range.begin));
  coherence_.add(holder, range);
  if (holder != Holder::host) return;
  coherence_.remove(Holder::spill, range);
  dropSpillIfUnused();
}

void Placement::noteWritten(Storage& storage, Holder holder, Range range) {
  storage.setLease(Lease::none);
  if (coherence_.isOnlyHolder(holder, range)) return;
  coherence_.discard(range);
  coherence_.add(holder, range);
  dropSpillIfUnused();
}

void Placement::noteWritten(Storage& storage, const Partition& partition, std::size_t first) {
  const Range all = Range{0, partition.count()}.shifted(first);
  if (partition.parts() == 1) return noteWritten(storage, machine_.holderFor(partition.device(0)), all);
  storage.setLease(Lease::none);
  coherence_.discard(all);
  for (std::size_t part = 0; part < partition.parts(); ++part)
    coherence_.add(machine_.holderFor(partition.device(part)), partition.block(part).shifted(first));
  dropSpillIfUnused();
}

void Placement::take(Storage& storage, Holder holder, Range range, Buffer& source) {
  constexpr std::size_t mostWaste = 4;
  devices_.extendTo(machine_.deviceCount());
  Windows* const windows = isDevice(holder) ? &devices_[deviceOf(holder)].windows : nullptr;
  if (windows != nullptr && windows->bytes() == 0 && windows->grownFor(range) == range &&
      range.size() * elementSize_ * mostWaste >= source.size()) {
    windows->add({std::move(source), range});
  } else {
    makeRoom(storage, holder, range);
    machine_.execute(
        {holder, holder, address(storage, holder, range.begin), source.data(), range.size(), elementSize_});
  }
  noteWritten(storage, holder, range);
}

void Placement::noteWrittenOnHost(Range range) {
  coherence_.discard(range);
  coherence_.add(Holder::host, range);
}

std::byte* Placement::lend(Storage& storage, std::size_t device, bool writes) {
  const Holder holder = machine_.holderFor(device);
  const Range all{0, storage.size()};
  while (true) {
    try {
      makeRoom(storage, holder, all);
      break;
    } catch (const OutOfMemory& shortage) {
      const auto isThis = [this](const Placement& placement) { return &placement == this; };
      if (machine_.evict(device, shortage.bytes(), isThis) != 0) continue;
      // A window that grows is held twice for a moment.
      if (evictableBytesOn(device) == 0) throw;
      evict(device);
    }
  }
  fetch(storage, holder, all);
  if (writes) noteWritten(storage, holder, all);
  isLent_ = true;
  return address(storage, holder, 0);
}

void Placement::copyOut(const Storage& storage, Range range, Holder holder, std::byte* target) {
  Moves moves;
  planMoves(storage, range, holder, target, moves);
  machine_.execute(moves);
}

void Placement::planMoves(const Storage& storage, Range range, Holder holder, std::byte* target,
                          Moves& moves) const {
  if (lost_) throw Error("the container's elements were on a GPU and could not be saved when exit began");
  const auto isLost = [this](std::size_t device) { return machine_.device(device).isLost(); };
  for (const Transfer& transfer : planTransfers(coherence_, holder, range, machine_.links(), isLost)) {
    const std::byte* const source = transfer.from == Holder::fill
                                        ? storage.fillValue()
                                        : address(storage, transfer.from, transfer.range.begin);
    std::byte* const part = target + (transfer.range.begin - range.begin) * elementSize_;
    if (transfer.from == holder && source == part) continue;
    moves.push_back({transfer.from == Holder::spill ? Holder::host : transfer.from, holder, part, source,
                     transfer.range.size(), elementSize_});
  }
}

std::size_t Placement::bytesMissing(Holder holder, Range range) const {
  if (coherence_.heldBy(holder).contains(range)) return 0;
  IntervalSet missing(range);
  missing.remove(coherence_.heldBy(holder));
  missing.remove(coherence_.heldBy(Holder::fill));
  std::size_t count = 0;
  for (const Range gap : missing.ranges()) count += gap.size();
  return count * elementSize_;
}

std::byte* Placement::address(const Storage& storage, Holder holder, std::size_t index) const {
  if (holder == Holder::host) return storage.data_ + index * elementSize_;
  if (holder == Holder::spill) return spill_.at(index, elementSize_);
  return devices_[deviceOf(holder)].windows.address(index, elementSize_);
}

void Placement::pin(const Partition& partition) {
  devices_.extendTo(machine_.deviceCount());
  ++pins_;
  for (std::size_t part = 0; part < partition.parts(); ++part) ++devices_[partition.device(part)].pins;
}

void Placement::unpin(const Partition& partition) noexcept {
  for (std::size_t part = 0; part < partition.parts(); ++part) --devices_[partition.device(part)].pins;
  --pins_;
}

std::size_t Placement::evictableBytesOn(std::size_t device) const {
  const bool isIdle = !isLent_ && device < devices_.size() && devices_[device].pins == 0;
  return isIdle ? devices_[device].windows.bytes() : 0;
}

void Placement::evict(std::size_t device) {
  const Holder holder = deviceHolder(device);
  const IntervalSet onlyHere = coherence_.heldOnlyOffHost(holder);
  Windows& windows = devices_[device].windows;
  if (!onlyHere.empty()) growSpill(onlyHere.span());
  for (const Range range : onlyHere.ranges()) {
    machine_.execute({holder, Holder::host, spill_.at(range.begin, elementSize_),
                      windows.address(range.begin, elementSize_), range.size(), elementSize_});
    coherence_.add(Holder::spill, range);
  }
  coherence_.remove(holder, everything);
  windows = {};
}

void Placement::growSpill(Range wanted) {
  if (spill_.range.contains(wanted)) return;
  // The other devices' parts will most likely follow, and memory costs nothing until it is written.
  for (const OnDevice& device : devices_) {
    for (const Window& window : device.windows) wanted = hull(wanted, window.range);
  }
  wanted = hull(wanted, spill_.range);
  Spill grown{HostBytes(wanted.size() * elementSize_, 1), wanted};
  adviseLargePages(grown.bytes.get(), wanted.size() * elementSize_);
  for (const Range held : coherence_.heldBy(Holder::spill).ranges())
    std::memcpy(grown.at(held.begin, elementSize_), spill_.at(held.begin, elementSize_),
                held.size() * elementSize_);
  spill_ = std::move(grown);
}

void Placement::dropSpillIfUnused() {
  if (!spill_.range.empty() && coherence_.heldBy(Holder::spill).empty()) spill_ = {};
}

void Placement::evacuate(std::size_t device, Backend& successor, std::size_t& budget) noexcept {
  if (device >= devices_.size()) return;
  const Holder holder = deviceHolder(device);
  const Windows old = std::exchange(devices_[device].windows, {});
  try {
    const IntervalSet onlyHere = coherence_.heldOnlyOffHost(holder);
    coherence_.remove(holder, everything);
    for (const Window& window : old) {
      const std::span<const Range> saved = onlyHere.overlapping(window.range);
      if (saved.empty()) continue;
      const std::size_t bytes = window.range.size() * elementSize_;
      if (bytes > budget) throw OutOfMemory("the host", bytes);
      budget -= bytes;
      Windows& windows = devices_[device].windows;
      // An element's alignment divides its size.
      windows.add({Buffer(successor, bytes, elementSize_ & -elementSize_), window.range});
      for (const Range range : saved) {
        machine_.device(device).download(windows.address(range.begin, elementSize_),
                                         old.address(range.begin, elementSize_), range.size() * elementSize_);
        coherence_.add(holder, range);
      }
    }
  } catch (const std::exception&) {
    coherence_.remove(holder, everything);
    lost_ = true;
  }
}

}  // namespace skel::detail
