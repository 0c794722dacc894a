#include "memory/eviction.hpp"

#include "backends/host.hpp"
#include "memory/placement.hpp"
#include "plan/operands.hpp"
#include "support/host_limits.hpp"

#include <set>

namespace skel::detail {
namespace {

std::set<const Storage*> containersOf(const Call& call) {
  std::set<const Storage*> containers;
  forEachDataUsed(call,
                  [&](const Operand& operand, std::size_t /*count*/) { containers.insert(operand.storage); });
  containers.erase(nullptr);
  return containers;
}

bool fitHost(const std::set<const Storage*>& containers) {
  std::size_t room = hostMemory().total;
  for (const Storage* const storage : containers) {
    const std::size_t bytes = storage->size() * storage->elementSize();
    if (bytes > room) return false;
    room -= bytes;
  }
  return true;
}

}  // namespace

bool makeRoomFor(const OutOfMemory& shortage, const Call& call, Registry& registry) {
  Machine& machine = registry.machine();
  const std::set<const Storage*> containers = containersOf(call);
  const auto isNeeded = [&](const Placement& placement) {
    return std::ranges::any_of(containers,
                               [&](const Storage* storage) { return storage->residence() == &placement; });
  };
  bool isOnDevice = false;
  std::size_t freed = 0;
  for (std::size_t place = 0; place < machine.listedCount(); ++place) {
    const std::size_t device = machine.listed(place);
    const Backend::Properties& properties = machine.device(device).properties();
    if (properties.inPlace || !shortage.isOn(properties.name)) continue;
    isOnDevice = true;
    machine.claim(device);
    const std::size_t regrown = registry.evict(
        device, SIZE_MAX, [&](const Placement& placement) { return !placement.failedToGrowOn(device); });
    freed += regrown;
    // Nothing is evicted for a size that the host could not take either, as it is most likely a mistake.
    if (regrown == 0 && shortage.bytes() <= hostMemory().total)
      freed += registry.evict(device, shortage.bytes(), isNeeded);
    machine.device(device).trimMemory();
  }
  if (!isOnDevice || (freed == 0 && !fitHost(containers))) throw shortage;
  return freed != 0;
}

std::size_t Placement::evictableBytesOn(std::size_t device) const {
  const bool isIdle = !isLent_ && device < devices_.size() && devices_[device].pins == 0;
  return isIdle ? devices_[device].allocations.bytes() : 0;
}

bool Placement::failedToGrowOn(std::size_t device) const { return !devices_[device].refusedGrowth.empty(); }

void Placement::evict(std::size_t device) {
  const Holder holder = deviceHolder(device);
  const IntervalSet onlyHere = coherence_.heldOnlyOffHost(holder);
  Allocations& allocations = devices_[device].allocations;
  if (!onlyHere.empty()) growSpill(onlyHere.span());
  for (const Range range : onlyHere.ranges()) {
    mover_.execute({holder, Holder::host, spill_.at(range.begin, elementSize_),
                    allocations.address(range.begin, elementSize_), range.size(), elementSize_});
    coherence_.add(Holder::spill, range);
  }
  coherence_.remove(holder, everyIndex);
  allocations = {};
}

void Placement::growSpill(Range wanted) {
  if (spill_.range.contains(wanted)) return;
  // The other devices' parts will most likely follow, and memory costs nothing until it is written.
  for (const OnDevice& device : devices_) {
    for (const Allocation& allocation : device.allocations) wanted = hull(wanted, allocation.range);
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
  const Allocations old = std::exchange(devices_[device].allocations, {});
  try {
    const IntervalSet onlyHere = coherence_.heldOnlyOffHost(holder);
    coherence_.remove(holder, everyIndex);
    for (const Allocation& allocation : old) {
      const std::span<const Range> saved = onlyHere.overlapping(allocation.range);
      if (saved.empty()) continue;
      const std::size_t bytes = allocation.range.size() * elementSize_;
      if (bytes > budget) throw OutOfMemory("the host", bytes);
      budget -= bytes;
      Allocations& allocations = devices_[device].allocations;
      // An element's alignment divides its size.
      allocations.add({Buffer(successor, bytes, elementSize_ & -elementSize_), allocation.range});
      for (const Range range : saved) {
        machine_.device(device).download(allocations.address(range.begin, elementSize_),
                                         old.address(range.begin, elementSize_), range.size() * elementSize_);
        coherence_.add(holder, range);
      }
    }
  } catch (const std::exception&) {
    coherence_.remove(holder, everyIndex);
    lost_ = true;
  }
}

}  // namespace skel::detail
