#include "bound_container.hpp"

#include "extents.hpp"
#include "image.hpp"
#include "plan.hpp"

namespace skel::detail {

BoundContainer::BoundContainer(const Binding& binding, const Call& call, const Partition& partition,
                               Shares shares, Machine& machine)
    : binding_(binding),
      elements_(binding.elements),
      call_(call),
      partition_(partition),
      shares_(shares),
      machine_(machine),
      isReplicated_(writes(elements_.access) && binding.extent.kind == Extent::Kind::whole &&
                    partition.parts() > 1),
      isOverwritten_(isOverwritten(binding, call)) {
  parts_.extendTo(partition.parts());
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    parts_[k].holder = machine.holderFor(partition.device(k));
    parts_[k].needed = needed(binding.extent, partition.block(k), binding.count);
  }
}

bool BoundContainer::worksInPlace(const Part& part) const {
  if (isReplicated_ || isOverwritten_) return false;
  if (part.holder == Holder::host) return true;
  // A device's window is one range, and would stretch over everything up to the far side.
  return elements_.storage != nullptr &&
         (binding_.extent.kind != Extent::Kind::wrapped || parts_.size() == 1);
}

void BoundContainer::makeRoom() {
  if (isReplicated_ && binding_.count != 0)
    merger_ = std::make_unique<Merger>(binding_, call_.where, partition_, shares_, machine_);
  for (const Part& part : parts_) {
    if (elements_.storage == nullptr || !worksInPlace(part) || part.needed.empty()) continue;
    placement().makeRoom(*elements_.storage, part.holder, part.needed.span().shifted(elements_.first));
  }
}

void BoundContainer::copyOut(Range range, Holder holder, std::byte* target) const {
  if (elements_.storage != nullptr)
    return placement().copyOut(*elements_.storage, range.shifted(elements_.first), holder, target);
  const std::byte* const source =
      static_cast<std::byte*>(elements_.host) + range.begin * elements_.elementSize;
  machine_.execute({Holder::host, holder, target, source, range.size(), elements_.elementSize});
}

bool BoundContainer::copiesFromParent(std::size_t part) const {
  if (part == 0 || !machine_.spansRanks() || binding_.extent.kind != Extent::Kind::whole) return false;
  if (elements_.storage == nullptr) return true;
  // A few ranks do better to fetch each block from its owner, and a pending fill need not travel at all.
  return parts_.size() > MergePlan::mostMergedDirectly &&
         placement().bytesMissing(parts_[part].holder, Range{0, binding_.count}.shifted(elements_.first)) !=
             0;
}

void BoundContainer::placeCopy(std::size_t k) {
  const std::size_t size = elements_.elementSize;
  Part& part = parts_[k];
  const Range span = part.needed.span();
  part.copy = Buffer(machine_.device(partition_.device(k)), span.size() * size, elements_.elementAlign);
  part.base = part.copy.data() - span.begin * size;
  if (copiesFromParent(k)) {
    const Part& parent = parts_[treeParent(k)];
    machine_.execute({parent.holder, part.holder, part.base, parent.base, span.size(), size});
  } else {
    for (const Range range : part.needed.ranges())
      copyOut(range, part.holder, part.base + range.begin * size);
  }
  if (merger_) merger_->adopt(part.base);
}

void BoundContainer::place() {
  const std::size_t size = elements_.elementSize;
  if (const std::size_t bytes = shadowBytes(binding_); bytes != 0) {
    constexpr std::byte zero{0};
    Backend& device = machine_.device(partition_.device(0));
    shadow_ = Buffer(device, bytes);
    device.fill(shadow_.data(), bytes, &zero, 1);
  }
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& part = parts_[k];
    const Range span = part.needed.span();
    if (span.empty()) continue;
    if (!worksInPlace(part)) {
      placeCopy(k);
    } else if (elements_.storage == nullptr) {
      part.base = static_cast<std::byte*>(elements_.host);
    } else {
      for (const Range range : part.needed.ranges()) {
        if (reads(elements_.access))
          placement().fetch(*elements_.storage, part.holder, range.shifted(elements_.first));
      }
      part.base = placement().address(*elements_.storage, part.holder, elements_.first + span.begin) -
                  span.begin * size;
    }
  }
}

void BoundContainer::patch(std::byte* image, std::size_t part) const {
  pointAt(binding_, image, parts_[part].base, shadow_.data());
}

void BoundContainer::collect() {
  if (!writes(elements_.access) || binding_.count == 0) return;
  if (isReplicated_) return merger_->merge();
  if (elements_.storage != nullptr) return noteWrittenInPlace();
  for (const Part& part : parts_) {
    const Range span = part.needed.span();
    const std::size_t skipped = span.begin * elements_.elementSize;
    if (span.empty() || worksInPlace(part)) continue;
    machine_.execute({part.holder, Holder::host, static_cast<std::byte*>(elements_.host) + skipped,
                      part.base + skipped, span.size(), elements_.elementSize});
  }
}

void BoundContainer::noteWrittenInPlace() {
  if (!writes(elements_.access) || isReplicated_ || elements_.storage == nullptr) return;
  for (const Part& part : parts_) {
    if (!part.needed.empty())
      placement().noteWritten(*elements_.storage, part.holder, part.needed.span().shifted(elements_.first));
  }
}

}  // namespace skel::detail
