// What the runtime is told about arrays behind raw pointers. Their lengths are not known, so each call first
// runs an inspection on the host: the part of the function that decides which bytes it touches.
#pragma once

#include <skel/detail/contract/step.hpp>

#include <cstddef>
#include <cstdint>

namespace skel::detail {

struct Lattice;

/// The host addresses from the least that is touched up to the end of the greatest.
struct ByteHull {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;

  constexpr void add(ByteHull other) {
    begin = other.begin < begin ? other.begin : begin;
    end = other.end > end ? other.end : end;
  }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  bool operator==(const ByteHull&) const = default;
};

/// In an inspection's argument block, a pointer's top byte is its tag: one more than its binding's number in
/// the entry.
inline constexpr unsigned tagShift = 56;
inline constexpr std::size_t mostTags = 255;

/// The inspection of a call's elements from `begin` up to `end`. All that it points to is in host memory.
struct InspectionStep {
  const std::byte* argBlock;
  /// Where the entry's own part starts.
  std::size_t argumentsAt;
  const std::byte* const* operands;
  std::size_t begin;
  std::size_t end;
  /// It widens these, of which there is one for each of the entry's bindings.
  ByteHull* hulls;
  HostVectors vectors;
  /// As Step::failure. It ends at the first check that fails.
  std::uint32_t* failure;
};

/// Whether reading the object would not fault.
bool isReadable(const void* object, std::size_t size);

/// What one entry's pointers share.
struct PointerUse {
  /// If it is null, `obstacle` says why, and the call must run on the host.
  void (*inspect)(const InspectionStep&) = nullptr;
  const char* obstacle = nullptr;
  std::size_t bindingCount = 0;
  /// The inspection reads operand k only if bit k % 64 is set.
  std::uint64_t operands = 0;
  /// It differs from one element to the next.
  bool varies = false;
  /// It reads memory after the function would have written some, which must therefore be other memory.
  bool readsAfterWrite = false;
  /// The function was translated on the premise that what it accumulates into has no other name.
  bool hasAtomics = false;
  bool isIndependent = false;
};

/// The part of a Binding that is particular to a raw pointer.
struct BoundPointer {
  /// It is null for any other binding.
  const PointerUse* use = nullptr;
  /// Where the argument block holds the pointer.
  std::size_t at = SIZE_MAX;
  /// It is not zero, and the same, for pointers that the function compares.
  unsigned comparedSet = 0;
  /// Each write replaces whole words of this many bytes.
  std::size_t wordSize = 1;

  // The runtime sets the rest, with the binding's elements and their count.

  /// How many bytes after the first bound element it points.
  std::ptrdiff_t origin = 0;
  /// Pointers into one array share one binding's elements. This is the way there from the others, which have
  /// none.
  std::ptrdiff_t toOwner = 0;
  bool isShared = false;
  /// The bytes that the call writes, if they are known. Otherwise only the words that have changed go back.
  const Lattice* written = nullptr;
};

}  // namespace skel::detail
