// Brings back only what a device has written, for memory of which other parts may be read-only or in use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace skel::detail {

/// Runs of bytes at even distances in host memory, such as the inner parts of a matrix's rows.
struct Lattice {
  struct Level {
    std::size_t pitch;
    std::size_t count;
  };
  std::uintptr_t first = 0;
  std::size_t run = 0;
  /// Each repeats those after it, which fit into its pitch.
  std::vector<Level> levels;
};

/// Tells the bytes that a call has written from the others.
struct Changes {
  /// If it is null, they are the words that differ from the `original`, which has what the memory held
  /// before.
  const Lattice* lattice = nullptr;
  const std::byte* original = nullptr;
  /// It is 1, 2, 4 or 8.
  std::size_t wordSize = 1;

  [[nodiscard]] bool areAll() const { return lattice == nullptr && original == nullptr; }
  /// The same, with a copy of the original on the host.
  [[nodiscard]] Changes from(const std::byte* copy) const {
    return {lattice, original != nullptr ? copy : nullptr, wordSize};
  }
};

/// Copies the changes from `source` to `target`, and touches no other bytes there.
void storeChanges(std::byte* target, const std::byte* source, Changes changes, std::size_t bytes);

}  // namespace skel::detail
