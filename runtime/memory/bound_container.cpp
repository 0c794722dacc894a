#include "memory/bound_container.hpp"

#include "memory/shadow.hpp"
#include "plan/argument_block.hpp"
#include "plan/operands.hpp"

namespace skel::detail {

IntervalSet BoundContainer::Part::owned() const {
  IntervalSet owned = footprint.written;
  owned.remove(foreign);
  return owned;
}

BoundContainer::BoundContainer(const Call& call, std::size_t index, const Layout& layout, Shares shares,
                               Registry& registry)
    : call_(call),
      index_(index),
      layout_(layout),
      shares_(shares),
      registry_(registry),
      isOverwritten_(isOverwritten(binding_, call)) {
  parts_.extendTo(partition_.parts());
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& part = parts_[k];
    part.holder = machine_.holderFor(partition_.device(k));
    part.footprint = layout.ofBlock(call, index, k);
    if (layout.narrows(index) && !part.footprint.touched.contains({0, binding_.count}))
      part.guard = GuardedCopy::ifSimulated(machine_.device(partition_.device(k)), binding_);
  }
}

std::vector<Range> BoundContainer::homes() const {
  const Partition usual(binding_.count, shares_);
  std::vector<Range> homes(parts_.size());
  // Both partitions list their devices in the order of the shares.
  std::size_t home = 0;
  std::size_t part = 0;
  for (const Share share : shares_) {
    const std::size_t begin = home < usual.parts() ? usual.block(home).begin : binding_.count;
    const Range block = home < usual.parts() && usual.device(home) == share.device ? usual.block(home++)
                                                                                   : Range{begin, begin};
    if (part < parts_.size() && partition_.device(part) == share.device) homes[part++] = block;
  }
  return homes;
}

void BoundContainer::planMerging() {
  std::vector<IntervalSet> written;
  for (const Part& part : parts_) written.push_back(part.footprint.written);
  MergePlan plan = planMerge(written, homes());
  if (plan.rounds.empty()) return;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    parts_[k].foreign = std::move(written[k]);
    parts_[k].foreign.remove(plan.owned[k]);
  }
  merger_ = std::make_unique<Merger>(binding_, call_.where, partition_, std::move(plan), machine_, mover_);
}

bool BoundContainer::worksInPlace(const Part& part) const {
  if (isOverwritten_) return false;
  // The user may hold pointers into host memory, so neutral elements must not stand there.
  if (part.holder == Holder::host) return !merger_;
  // A device's allocation is one range, and would stretch over everything up to the far side.
  return elements_.storage != nullptr &&
         (binding_.extent.kind != Extent::Kind::wrapped || parts_.size() == 1);
}

IntervalSet BoundContainer::wantedBy(const Part& part) const {
  return binding_.onlyAccumulates ? part.owned() : part.footprint.touched;
}

void BoundContainer::makeRoom() {
  if (writes(elements_.access) && binding_.extent.kind == Extent::Kind::whole && parts_.size() > 1 &&
      binding_.count != 0)
    planMerging();
  for (const Part& part : parts_) {
    const Range span = part.footprint.touched.span();
    if (elements_.storage == nullptr || span.empty() || !worksInPlace(part)) continue;
    placement().makeRoom(*elements_.storage, part.holder, span.shifted(elements_.first));
  }
}

void BoundContainer::planCopy(Range range, Holder holder, std::byte* target, Moves& moves) const {
  if (elements_.storage != nullptr)
    return placement().planMoves(*elements_.storage, range.shifted(elements_.first), holder, target, moves);
  const std::byte* const source =
      static_cast<std::byte*>(elements_.host) + range.begin * elements_.elementSize;
  moves.push_back({Holder::host, holder, target, source, range.size(), elements_.elementSize});
}

bool BoundContainer::copiesFromParent(std::size_t part) const {
  if (part == 0 || !machine_.hasProxies()) return false;
  const Range all{0, binding_.count};
  if (!wantedBy(parts_[part]).contains(all) || !wantedBy(parts_[treeParent(part)]).contains(all))
    return false;
  if (elements_.storage == nullptr) return true;
  // A few proxies do better to fetch each block from its owner, and a pending fill need not travel at all.
  return parts_.size() > MergePlan::mostMergedDirectly &&
         placement().bytesMissing(parts_[part].holder, all.shifted(elements_.first)) != 0;
}

void BoundContainer::placeCopies() {
  const std::size_t size = elements_.elementSize;
  Moves moves;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& part = parts_[k];
    const Range span = part.footprint.touched.span();
    if (span.empty() || worksInPlace(part)) continue;
    const std::size_t begin = layout_.narrows(index_) ? alignedStart(span.begin) : span.begin;
    part.copy =
        Buffer(machine_.device(partition_.device(k)), (span.end - begin) * size, elements_.elementAlign);
    part.base = part.copy.data() - begin * size;
    if (copiesFromParent(k)) {
      // The parent's copy may be among these.
      mover_.execute(std::exchange(moves, {}));
      const Part& parent = parts_[treeParent(k)];
      moves.push_back({parent.holder, part.holder, part.base, parent.base, span.size(), size});
    } else {
      const IntervalSet wanted = wantedBy(part);
      for (const Range range : wanted.ranges())
        planCopy(range, part.holder, part.base + range.begin * size, moves);
    }
  }
  if (!moves.empty()) mover_.execute(moves);
}

void BoundContainer::keepOriginals() {
  const std::size_t size = elements_.elementSize;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& part = parts_[k];
    const Range span = part.owned().span();
    if (span.empty() || worksInPlace(part)) continue;
    part.original = Buffer(machine_.device(partition_.device(k)), span.size() * size);
    mover_.execute(
        {part.holder, part.holder, part.original.data(), part.base + span.begin * size, span.size(), size});
  }
}

bool BoundContainer::hasInteriors() const {
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    if (!isDevice(parts_[k].holder) || !worksInPlace(parts_[k])) return false;
    const IntervalSet& held = placement().coherence().heldBy(parts_[k].holder);
    const IntervalSet interior = layout_.ofInterior(call_, index_, k).touched;
    if (!std::ranges::all_of(interior.ranges(),
                             [&](Range range) { return held.contains(range.shifted(elements_.first)); }))
      return false;
  }
  return true;
}

void BoundContainer::fetchInPlace() {
  const Extent& extent = binding_.extent;
  const std::vector<Range> usual =
      extent.kind == Extent::Kind::whole && parts_.size() > 1 ? homes() : std::vector<Range>();
  Needs needs;
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const Part& part = parts_[k];
    // What an owner has only in a private copy would be lost if the call failed.
    if (!worksInPlace(part) && !merger_) continue;
    const std::size_t begin =
        usual.empty() ? partition_.block(k).begin / extent.divisor * extent.factor : usual[k].begin;
    const IntervalSet wanted = worksInPlace(part) ? wantedBy(part) : part.owned();
    for (const Range range : wanted.ranges())
      needs.push_back({part.holder, range.shifted(elements_.first), elements_.first + begin});
  }
  placement().gather(*elements_.storage, needs);
}

void BoundContainer::place(bool mayLeaveHalos) {
  const std::size_t size = elements_.elementSize;
  if (const std::size_t bytes = shadowBytes(binding_); bytes != 0) {
    constexpr std::byte zero{0};
    Backend& device = machine_.device(partition_.device(0));
    shadow_ = Buffer(device, bytes);
    device.fill(shadow_.data(), bytes, &zero, 1);
  }
  placeCopies();
  if (needsOriginal(binding_)) keepOriginals();
  if (elements_.storage != nullptr && reads(elements_.access) && binding_.count != 0) {
    lacksHalos_ = mayLeaveHalos && !writes(elements_.access) && hasInteriors();
    if (!lacksHalos_) fetchInPlace();
  }
  for (Part& part : parts_) {
    const Range span = part.footprint.touched.span();
    if (span.empty() || !worksInPlace(part)) continue;
    if (elements_.storage == nullptr) {
      part.base = static_cast<std::byte*>(elements_.host);
    } else {
      part.base = placement().address(*elements_.storage, part.holder, elements_.first + span.begin) -
                  span.begin * size;
    }
  }
  if (merger_) startMerging();
}

void BoundContainer::startMerging() {
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    const Part& part = parts_[k];
    if (worksInPlace(part)) {
      for (const Range range : part.foreign.ranges())
        placement().forget(part.holder, range.shifted(elements_.first));
    }
    merger_->adopt(k, part.base, part.foreign);
  }
}

void BoundContainer::planHalos(Moves& moves) const {
  if (!lacksHalos_) return;
  for (const Part& part : parts_) {
    for (const Range range : part.footprint.touched.ranges())
      planCopy(range, part.holder, part.base + range.begin * elements_.elementSize, moves);
  }
}

void BoundContainer::noteHalos() {
  if (!std::exchange(lacksHalos_, false)) return;
  for (const Part& part : parts_) {
    for (const Range range : part.footprint.touched.ranges())
      placement().noteFetched(part.holder, range.shifted(elements_.first));
  }
}

void BoundContainer::patch(std::byte* argBlock, std::size_t part) const {
  const Part& own = parts_[part];
  pointAt(binding_, argBlock, own.guard ? own.guard->base() : own.base, shadow_.data());
}

void BoundContainer::beforeStep(std::size_t part, bool isInterior) const {
  const Part& own = parts_[part];
  if (own.guard)
    own.guard->open(own.base, isInterior ? layout_.ofInterior(call_, index_, part) : own.footprint);
}

void BoundContainer::afterStep(std::size_t part, bool isInterior) const {
  const Part& own = parts_[part];
  if (own.guard)
    own.guard->close(own.base, isInterior ? layout_.ofInterior(call_, index_, part) : own.footprint);
}

void BoundContainer::collect() {
  if (!writes(elements_.access)) return;
  // This comes first, so that a merge that fails halfway leaves no other copy to disagree with.
  noteWrittenInPlace();
  if (merger_) merger_->merge();
  for (const Part& part : parts_) {
    if (!worksInPlace(part)) writeBack(part);
  }
}

void BoundContainer::writeBack(const Part& part) {
  Storage* const storage = elements_.storage;
  const std::size_t size = elements_.elementSize;
  const IntervalSet owned = part.owned();
  for (const Range range : owned.ranges()) {
    std::byte* const target = storage != nullptr
                                  ? placement().address(*storage, Holder::host, elements_.first + range.begin)
                                  : static_cast<std::byte*>(elements_.host) + range.begin * size;
    if (storage != nullptr) placement().noteWritten(*storage, Holder::host, range.shifted(elements_.first));
    const std::byte* const original =
        needsOriginal(binding_) ? part.original.data() + (range.begin - owned.span().begin) * size : nullptr;
    mover_.execute({part.holder, Holder::host, target, part.base + range.begin * size, range.size(), size,
                    changesOf(binding_, original)});
  }
}

void BoundContainer::noteWrittenInPlace() {
  if (!writes(elements_.access) || elements_.storage == nullptr) return;
  for (const Part& part : parts_) {
    if (!worksInPlace(part)) continue;
    const IntervalSet owned = part.owned();
    for (const Range range : owned.ranges())
      placement().noteWritten(*elements_.storage, part.holder, range.shifted(elements_.first));
  }
}

std::string BoundContainer::describeCollision() const {
  return collisionIn(binding_, machine_.device(partition_.device(0)), shadow_.data());
}

}  // namespace skel::detail
