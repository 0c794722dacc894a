// What a call's steps are given besides their operands, and what they give back, in host memory.
#pragma once

#include "inline_vector.hpp"

#include <skel/detail/call.hpp>
#include <skel/error.hpp>

#include <cstring>

namespace skel::detail {

/// `image` is zeroed, and has the size and alignment that the Program asks for.
inline void writeImage(const Call& call, std::byte* image) {
  const Program& program = *call.program;
  const Traits& traits = program.traits;
  if (call.image != nullptr) {
    std::memcpy(image, call.image, traits.imageSize);
    return;
  }
  if (traits.givenSize != 0) std::memcpy(image, call.given, traits.givenSize);
  if (program.capture != nullptr) program.capture(call.functions, image);
  if (traits.hasInit) std::memcpy(image + traits.initOffset, call.init, program.accumulatorSize);
}

/// Points an image at the elements of a bound container. `base` is where its first element is, or would be.
inline void pointAt(const Binding& binding, std::byte* image, const std::byte* base,
                    const std::byte* shadow) {
  const auto point = [&](std::size_t slot, const std::byte* target) {
    if (slot != Binding::none) std::memcpy(image + slot, static_cast<const void*>(&target), sizeof target);
  };
  point(binding.beginSlot, base);
  point(binding.shadowSlot, shadow);
  // A device may need none of the elements and still ask how many there are.
  const auto end = reinterpret_cast<std::uintptr_t>(base) + binding.count * binding.elements.elementSize;
  for (const std::size_t slot : binding.endSlots) point(slot, reinterpret_cast<const std::byte*>(end));
}

inline std::size_t shadowBytes(const Binding& binding) {
  return binding.shadowSlot == Binding::none
             ? 0
             : (1 + binding.count * binding.elements.elementSize) * sizeof(std::uint32_t);
}

/// Sets the pointers from an image to itself, for a copy at `address`.
inline void relocate(const Program& program, std::byte* image, const std::byte* address) {
  for (const Relocation relocation : program.relocations) {
    const std::byte* const pointer = address + relocation.target;
    std::memcpy(image + relocation.slot, static_cast<const void*>(&pointer), sizeof pointer);
  }
}

/// Throws unless a step's failure word is zero.
inline void reportFailure(const Program& program, std::uint32_t code) {
  if (code != 0)
    throw Error(code <= program.failures.size() ? program.failures[code - 1] : "a user function failed");
}

using Bindings = InlineVector<Binding, 16>;

/// Fills an empty list with the containers that the user's functions reach, and then the library's own.
inline void listBindings(const Call& call, Bindings& bindings) {
  bindings.extendTo(call.program->bindingCount);
  if (!bindings.empty()) call.program->bind(call.functions, call.given, bindings.data());
  for (const Binding& own : call.bindings) bindings.push_back(own);
}

}  // namespace skel::detail
