#include "bound_container.hpp"

#include "extents.hpp"
#include "image.hpp"
#include "plan.hpp"

namespace skel::detail {

BoundContainer::BoundContainer(const Binding& binding, const Call& call, const Partition& partition,
                               Machine& machine)
    : binding_(binding),
      elements_(binding.elements),
      call_(call),
      partition_(partition),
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
  if (isReplicated_ && binding_.count != 0) makeRoomToMerge();
  for (const Part& part : parts_) {
    if (elements_.storage == nullptr || !worksInPlace(part) || part.needed.empty()) continue;
    placement().makeRoom(*elements_.storage, part.holder, part.span().shifted(elements_.first));
  }
}

void BoundContainer::copyOut(Range range, Holder holder, std::byte* target) const {
  if (elements_.storage != nullptr)
    return placement().copyOut(*elements_.storage, range.shifted(elements_.first), holder, target);
  const std::byte* const source =
      static_cast<std::byte*>(elements_.host) + range.begin * elements_.elementSize;
  machine_.execute({Holder::host, holder, target, source, range.size(), elements_.elementSize});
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
    const Range span = part.span();
    if (span.empty()) continue;
    if (!worksInPlace(part)) {
      part.copy = Buffer(machine_.device(partition_.device(k)), span.size() * size, elements_.elementAlign);
      part.base = part.copy.data() - span.begin * size;
      for (const Range range : part.needed.ranges())
        copyOut(range, part.holder, part.base + range.begin * size);
      if (isReplicated_)
        runMerge(partition_.device(k), MergeStep::reset, span.size(), {part.base, part.base, part.base});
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
  if (isReplicated_) return merge();
  if (elements_.storage != nullptr) return noteWrittenInPlace();
  for (const Part& part : parts_) {
    const Range span = part.span();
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
      placement().noteWritten(*elements_.storage, part.holder, part.span().shifted(elements_.first));
  }
}

void BoundContainer::runMerge(std::size_t device, MergeStep what, std::size_t count,
                              std::array<void*, 3> operands) const {
  const Operand element{Access::read, elements_.elementSize, elements_.elementAlign};
  const Operand described[] = {element, element, element};
  const Step step{
      .count = count, .operands = operands.data(), .image = reinterpret_cast<const std::byte*>(&what)};
  machine_.run(device, {call_.where, binding_.merge, count, described}, step);
}

void BoundContainer::makeRoomToMerge() {
  const Partition owners(binding_.count, machine_.deviceCount());
  if (elements_.storage != nullptr) placement().makeRoom(*elements_.storage, owners, elements_.first);
  for (std::size_t device = 0; device < owners.parts(); ++device) {
    const auto allocate = [&] {
      return Buffer(machine_.device(device), owners.block(device).size() * elements_.elementSize,
                    elements_.elementAlign);
    };
    mergeRooms_.push_back({allocate(), allocate(), elements_.storage == nullptr ? allocate() : Buffer()});
  }
}

void BoundContainer::merge() {
  const std::size_t size = elements_.elementSize;
  const Partition owners(binding_.count, machine_.deviceCount());
  for (std::size_t device = 0; device < owners.parts(); ++device) {
    const Range block = owners.block(device);
    const Holder holder = machine_.holderFor(device);
    const auto& [original, theirs, ofHostRange] = mergeRooms_[device];
    std::byte* ours = ofHostRange.data();
    if (elements_.storage != nullptr) {
      placement().fetch(*elements_.storage, holder, block.shifted(elements_.first));
      ours = placement().address(*elements_.storage, holder, elements_.first + block.begin);
      // First, so that a merge that fails halfway leaves no other copy to disagree with.
      placement().noteWritten(*elements_.storage, holder, block.shifted(elements_.first));
    } else {
      copyOut(block, holder, ours);
    }
    machine_.execute({holder, holder, original.data(), ours, block.size(), size});

    for (const Part& part : parts_) {
      machine_.execute(
          {part.holder, holder, theirs.data(), part.base + block.begin * size, block.size(), size});
      runMerge(device, MergeStep::combine, block.size(), {ours, theirs.data(), original.data()});
    }
    if (elements_.storage == nullptr) {
      machine_.execute({holder, Holder::host, static_cast<std::byte*>(elements_.host) + block.begin * size,
                        ours, block.size(), size});
    }
  }
}

}  // namespace skel::detail
