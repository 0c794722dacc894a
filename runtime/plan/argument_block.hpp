// Builds a call's argument block in host memory: the bytes that its steps are given besides their operands.
#pragma once

#include "support/inline_vector.hpp"

#include <skel/detail/contract/call.hpp>
#include <skel/error.hpp>

#include <cstring>

namespace skel::detail {

/// `argBlock` is zeroed, and has the size and alignment that the Program asks for.
inline void writeArgBlock(const Call& call, std::byte* argBlock) {
  const Program& program = *call.program;
  const Traits& traits = program.traits;
  if (call.argBlock != nullptr) {
    std::memcpy(argBlock, call.argBlock, traits.argBlockSize);
    return;
  }
  if (traits.uniformSize != 0) std::memcpy(argBlock, call.uniform, traits.uniformSize);
  if (program.capture != nullptr) program.capture(call.functions, argBlock);
  if (traits.hasInit) std::memcpy(argBlock + traits.initOffset, call.init, program.accumulatorSize);
}

/// The binding that has the elements, if pointers into one array share them.
inline const Binding& ownerOf(const Binding& binding) { return (&binding)[binding.pointer.toOwner]; }

/// Calls `visit` for the binding and for those that share its elements.
template <class Visit> void forEachSharer(const Binding& owner, const Visit& visit) {
  if (!owner.pointer.isShared) return visit(owner);
  for (const Binding& binding :
       std::span(&owner - owner.subscripts.container, owner.pointer.use->bindingCount)) {
    if (&ownerOf(binding) == &owner) visit(binding);
  }
}

/// Points an argument block at a bound container, whose first element is or would be at `base`.
inline void pointAt(const Binding& binding, std::byte* argBlock, const std::byte* base,
                    const std::byte* shadow) {
  const auto point = [&](std::size_t offset, const std::byte* target) {
    if (offset != Binding::none)
      std::memcpy(argBlock + offset, static_cast<const void*>(&target), sizeof target);
  };
  point(binding.shadowAt, shadow);
  if (binding.pointer.use != nullptr) {
    // A pointer through which a device touches nothing stays as it is.
    if (base == nullptr || binding.count == 0) return;
    return forEachSharer(binding, [&](const Binding& sharer) {
      point(sharer.pointer.at, base + sharer.pointer.origin);
      point(sharer.beginAt, base);
      for (const std::size_t offset : sharer.endsAt)
        point(offset, base + binding.count * binding.elements.elementSize);
    });
  }
  // A device may need none of the elements and still ask how many there are, or whether the pointer is null.
  if (base == nullptr && binding.beginAt != Binding::none)
    std::memcpy(static_cast<void*>(&base), argBlock + binding.beginAt, sizeof base);
  const auto after = [&](std::size_t count) {
    return reinterpret_cast<const std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                              count * binding.elements.elementSize);
  };
  point(binding.beginAt, base);
  for (const std::size_t offset : binding.endsAt) point(offset, after(binding.count));
  point(binding.capacityAt, after(binding.capacity));
}

/// Sets the pointers from an argument block to itself, for a copy at `address`. Null ones stay null.
inline void relocate(const Program& program, std::byte* argBlock, const std::byte* address) {
  for (const Relocation relocation : program.relocations) {
    const std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), argBlock + relocation.pointer, sizeof pointer);
    if (pointer != nullptr) pointer = address + relocation.target;
    std::memcpy(argBlock + relocation.pointer, static_cast<const void*>(&pointer), sizeof pointer);
  }
}

/// What a step's failure word means, which is not zero.
inline std::string describeFailure(const Program& program, std::uint32_t code) {
  return code <= program.failures.size() ? program.failures[code - 1] : "a user function failed";
}

using Bindings = InlineVector<Binding, 16>;

/// Fills an empty list with the containers that the user's functions reach, and then the library's own.
inline void listBindings(const Call& call, Bindings& bindings) {
  bindings.extendTo(call.program->bindingCount);
  if (!bindings.empty()) call.program->bind(call.functions, call.uniform, bindings.data());
  for (Binding& captured : bindings) {
    Extent& extent = captured.extent;
    if (call.margin.count == 0 || extent.kind != Extent::Kind::scaled) continue;
    // An extent is one run, so it cannot have both ends of the container.
    extent.halo += call.margin.count * extent.factor;
    if (call.margin.wraps) extent = {};
  }
  for (Binding own : call.bindings) {
    if (call.program->traits.leavesRow) own.extent = {};
    bindings.push_back(own);
  }
}

}  // namespace skel::detail
