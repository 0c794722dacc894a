#include "memory/placement.hpp"

#include "backends/host.hpp"

#include <thread>

namespace skel::detail {

Placement::Placement(const Storage& storage, Registry& registry)
    : registry_(registry), elementSize_(storage.elementSize()), watch_(storage) {
  if (storage.onHost()) coherence_.add(Holder::host, {0, storage.size()});
  if (storage.fillValue() != nullptr) coherence_.add(Holder::fill, {0, storage.size()});
  registry_.add(*this);
}

Placement::~Placement() {
  // Non-const access by one task drops the devices' copies, which another task may be reading.
  while (pins_ != 0 && !machine_.isForked()) std::this_thread::sleep_for(std::chrono::microseconds(50));
  registry_.remove(*this);
}

void Placement::makeRoom(Storage& storage, const Partition& partition, std::size_t first) {
  for (std::size_t device = 0; device < partition.parts(); ++device) {
    makeRoom(storage, machine_.holderFor(partition.device(device)), partition.block(device).shifted(first));
  }
}

void Placement::makeRoom(Storage& storage, Holder holder, Range range) {
  machine_.assertLocked();
  isLent_ = false;
  if (holder == Holder::host) {
    const std::byte* const before = storage.data_;
    if (storage.hostMemory() != before) adviseLargePages(storage.data_, storage.size() * elementSize_);
    return;
  }
  lastUse_ = registry_.passes();
  const std::size_t device = deviceOf(holder);
  if (devices_.size() <= device) devices_.extendTo(machine_.deviceCount());
  Allocations& allocations = devices_[device].allocations;
  if (allocations.contain(range)) return;

  machine_.claim(device);
  // With a margin, a later call's halo fits without a large block being held twice.
  constexpr std::size_t leastBytesForMargin = std::size_t{256} << 20;
  const std::size_t margin = range.size() * elementSize_ < leastBytesForMargin ? 0 : range.size() / 128;
  Range& refused = devices_[device].refusedGrowth;
  if (!intersection(refused, range).empty()) range = hull(range, refused);
  const Range grown =
      allocations.grownFor({range.begin - std::min(range.begin, margin),
                            std::max(range.end, std::min(range.end + margin, storage.size()))});
  const bool growsLittle = grown.size() * elementSize_ <= allocations.bytes() + allocations.bytes() / 4;
  refused = growsLittle ? grown : Range{};
  Buffer buffer(machine_.device(device), grown.size() * elementSize_, storage.elementAlign());
  refused = {};
  for (const Range held : coherence_.heldBy(holder).overlapping(grown)) {
    mover_.execute({holder, holder, buffer.data() + (held.begin - grown.begin) * elementSize_,
                    address(storage, holder, held.begin), held.size(), elementSize_});
  }
  allocations.add({std::move(buffer), grown});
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
  mover_.execute(moves);
  for (std::size_t device = 0; device < partition.parts(); ++device) {
    const Holder holder = machine_.holderFor(partition.device(device));
    coherence_.add(holder, partition.block(device).shifted(first));
    if (holder == Holder::host) watch_.noteWritten(storage, partition.block(device).shifted(first));
  }
}

void Placement::fetch(Storage& storage, Holder holder, Range range) {
  if (!lost_ && coherence_.heldBy(holder).contains(range)) return;
  makeRoom(storage, holder, range);
  copyOut(storage, range, holder, address(storage, holder, range.begin));
  coherence_.add(holder, range);
  if (holder != Holder::host) return;
  watch_.noteWritten(storage, range);
  coherence_.remove(Holder::spill, range);
  dropSpillIfUnused();
}

void Placement::gather(Storage& storage, std::span<const Need> needs) {
  Needs ofDevices;
  for (const Need& need : needs) {
    // Proxies need messages for each copy, and need the fewest if each device takes from those before it.
    if (!isDevice(need.holder) || needs.size() == 1 || machine_.hasProxies()) {
      fetch(storage, need.holder, need.wanted);
    } else {
      makeRoom(storage, need.holder, need.wanted);
      ofDevices.push_back(need);
    }
  }
  if (!ofDevices.empty()) gatherOnDevices(storage, ofDevices);
}

void Placement::gatherOnDevices(const Storage& storage, std::span<const Need> needs) {
  const auto lacks = [&](Holder holder, Range range) {
    return !range.empty() && (lost_ || !coherence_.heldBy(holder).contains(range));
  };
  Moves moves;
  const auto plan = [&](Holder holder, Range range, std::optional<std::size_t> source) {
    if (lacks(holder, range))
      planMoves(storage, range, holder, address(storage, holder, range.begin), moves, source);
  };
  const auto homes = planHomes(needs, elementSize_);
  for (std::size_t k = 0; k < needs.size(); ++k) plan(needs[k].holder, homes[k], {});
  mover_.execute(std::exchange(moves, {}));
  for (std::size_t k = 0; k < needs.size(); ++k) {
    if (!homes[k].empty()) coherence_.add(needs[k].holder, homes[k]);
  }

  // The homes that are not empty are in ascending order, so each need can search for its first.
  InlineVector<std::pair<Range, Holder>, 8> served;
  for (std::size_t k = 0; k < needs.size(); ++k) {
    if (!homes[k].empty()) served.push_back({homes[k], needs[k].holder});
  }
  for (const Need& need : needs) {
    if (!lacks(need.holder, need.wanted)) continue;
    IntervalSet homeless(need.wanted);
    const auto* home = std::ranges::upper_bound(served, need.wanted.begin, {},
                                                [](const auto& each) { return each.first.end; });
    for (; home != served.end() && home->first.begin < need.wanted.end; ++home) {
      plan(need.holder, intersection(home->first, need.wanted), deviceOf(home->second));
      homeless.remove(home->first);
    }
    for (const Range range : homeless.ranges()) plan(need.holder, range, {});
  }
  mover_.execute(moves);
  for (const Need& need : needs) coherence_.add(need.holder, need.wanted);
}

void Placement::noteWritten(Storage& storage, Holder holder, Range range) {
  machine_.assertLocked();
  storage.setLease(Lease::none);
  ++version_.writes;
  if (coherence_.isOnlyHolder(holder, range)) return;
  coherence_.discard(range);
  coherence_.add(holder, range);
  dropSpillIfUnused();
}

void Placement::noteWritten(Storage& storage, const Partition& partition, std::size_t first) {
  const Range all = Range{0, partition.count()}.shifted(first);
  if (partition.parts() == 1) return noteWritten(storage, machine_.holderFor(partition.device(0)), all);
  storage.setLease(Lease::none);
  ++version_.writes;
  coherence_.discard(all);
  for (std::size_t part = 0; part < partition.parts(); ++part)
    coherence_.add(machine_.holderFor(partition.device(part)), partition.block(part).shifted(first));
  dropSpillIfUnused();
}

void Placement::take(Storage& storage, Holder holder, Range range, Buffer& source) {
  constexpr std::size_t mostWaste = 4;
  devices_.extendTo(machine_.deviceCount());
  Allocations* const allocations = isDevice(holder) ? &devices_[deviceOf(holder)].allocations : nullptr;
  if (allocations != nullptr && allocations->bytes() == 0 && allocations->grownFor(range) == range &&
      range.size() * elementSize_ * mostWaste >= source.size()) {
    allocations->add({std::move(source), range});
    return noteWritten(storage, holder, range);
  }
  Holder target = holder;
  try {
    makeRoom(storage, target, range);
  } catch (const OutOfMemory&) {
    // The call's work is done. Running it again could repeat its effects, and would end here again.
    target = Holder::host;
    makeRoom(storage, target, range);
  }
  mover_.execute(
      {holder, target, address(storage, target, range.begin), source.data(), range.size(), elementSize_});
  noteWritten(storage, target, range);
}

void Placement::borrow(Storage& storage, std::size_t device, std::byte* address) {
  constexpr std::size_t alignment = 16;
  const Range all{0, storage.size()};
  const Holder holder = deviceHolder(device);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment == 0) {
    Buffer memory(Block{address, all.size() * elementSize_});
    take(storage, holder, all, memory);
  } else {
    makeRoom(storage, holder, all);
    mover_.execute({holder, holder, this->address(storage, holder, 0), address, all.size(), elementSize_});
    noteWritten(storage, holder, all);
  }
  isLent_ = true;
}

void Placement::noteWrittenOnHost(Range range) {
  watch_.pause();
  ++version_.writes;
  coherence_.discard(range);
  coherence_.add(Holder::host, range);
}

std::byte* Placement::lend(Storage& storage, std::size_t device, bool writes) {
  const Holder holder = machine_.holderFor(device);
  const Range all{0, storage.size()};
  watch_.verify(storage, all);
  if (writes) watch_.stop();
  while (true) {
    try {
      makeRoom(storage, holder, all);
      break;
    } catch (const OutOfMemory& shortage) {
      const auto isThis = [this](const Placement& placement) { return &placement == this; };
      if (registry_.evict(device, shortage.bytes(), isThis) != 0) continue;
      // An allocation that grows is held twice for a moment.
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
  mover_.execute(moves);
}

void Placement::planMoves(const Storage& storage, Range range, Holder holder, std::byte* target, Moves& moves,
                          std::optional<std::size_t> preferredSource) const {
  if (lost_) throw Error("the container's elements were on a GPU and could not be saved when exit began");
  const auto isLost = [this](std::size_t device) { return machine_.device(device).isLost(); };
  for (const Transfer& transfer :
       planTransfers(coherence_, holder, range, machine_.links(), isLost, preferredSource)) {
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
  return missing.size() * elementSize_;
}

std::byte* Placement::address(const Storage& storage, Holder holder, std::size_t index) const {
  if (holder == Holder::host) return storage.data_ + index * elementSize_;
  if (holder == Holder::spill) return spill_.at(index, elementSize_);
  return devices_[deviceOf(holder)].allocations.address(index, elementSize_);
}

void Placement::pin(const Partition& partition) {
  machine_.assertLocked();
  devices_.extendTo(machine_.deviceCount());
  ++pins_;
  for (std::size_t part = 0; part < partition.parts(); ++part) ++devices_[partition.device(part)].pins;
}

void Placement::unpin(const Partition& partition) noexcept {
  for (std::size_t part = 0; part < partition.parts(); ++part) --devices_[partition.device(part)].pins;
  --pins_;
}

}  // namespace skel::detail
