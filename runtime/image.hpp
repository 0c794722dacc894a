// Reads what a call needs from the caller's objects.
#pragma once

#include <skel/detail/call.hpp>

#include <cstring>
#include <vector>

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

/// The containers that the user's functions reach, and then the library's own.
inline void listBindings(const Call& call, std::vector<Binding>& bindings) {
  bindings.resize(call.program->bindingCount);
  if (!bindings.empty()) call.program->bind(call.functions, call.given, bindings.data());
  bindings.insert(bindings.end(), call.bindings.begin(), call.bindings.end());
}

}  // namespace skel::detail
