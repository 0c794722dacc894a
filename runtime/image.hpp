// Reads what a call needs from the caller's objects.
#pragma once

#include "inline_vector.hpp"

#include <skel/detail/call.hpp>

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

using Bindings = InlineVector<Binding, 16>;

/// Fills an empty list with the containers that the user's functions reach, and then the library's own.
inline void listBindings(const Call& call, Bindings& bindings) {
  bindings.extendTo(call.program->bindingCount);
  if (!bindings.empty()) call.program->bind(call.functions, call.given, bindings.data());
  for (const Binding& own : call.bindings) bindings.push_back(own);
}

}  // namespace skel::detail
