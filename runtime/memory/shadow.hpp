// Under --check, a container that is scattered to has a shadow, in which the calls claim its bytes.
#pragma once

#include "device/backend.hpp"

namespace skel::detail {

inline std::size_t shadowBytes(const Binding& binding) {
  if (binding.shadowAt == Binding::none) return 0;
  return sizeof(ShadowHeader) + binding.count * binding.elements.elementSize * sizeof(std::uint32_t);
}

/// Returns the words to add to a failure's message if calls have collided in the shadow, which may be null.
inline std::string collisionIn(const Binding& binding, Backend& device, const std::byte* shadow) {
  ShadowHeader header{};
  if (shadow != nullptr) device.download(reinterpret_cast<std::byte*>(&header), shadow, sizeof header);
  if (header.collision == 0) return "";
  return ", at element " + std::to_string((header.collision - 1) / binding.elements.elementSize) + " of " +
         binding.name;
}

}  // namespace skel::detail
