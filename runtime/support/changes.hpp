// Brings back only what a device has changed, for memory of which other parts may be read-only or in use.
#pragma once

#include <cstddef>

namespace skel::detail {

/// What some memory held before a call, which changes it in whole words of 1, 2, 4 or 8 bytes.
struct Original {
  const std::byte* bytes = nullptr;
  std::size_t wordSize = 1;
};

/// Writes to `target` the words of `source` that differ from the original's, and touches no others.
void storeChanges(std::byte* target, const std::byte* source, Original original, std::size_t bytes);

}  // namespace skel::detail
