// The steps of a sort, as plain data. A sort's operands are its keys, its values if it has any, and then the
// results for both. Values are moved with their keys and never looked at.
#pragma once

#include <skel/detail/contract/body.hpp>

namespace skel::detail {

/// The Uniform of a sort.
struct SortOrder {
  /// Keys are numbers, and only this many of their low bits differ. Zero if a function compares the keys.
  std::uint8_t bits = 0;
  bool isDescending = false;
};

/// Keys and their values, in two arrays. `values` is null if there are none.
struct Columns {
  std::byte* keys = nullptr;
  std::byte* values = nullptr;

  bool operator==(const Columns&) const = default;
};

/// The arrays of a step are either the same or apart.
inline bool overlap(Columns a, Columns b) {
  return a.keys == b.keys || (a.values != nullptr && a.values == b.values);
}

/// What the steps `sort`, `merge`, `sample` and `rank` work on.
struct SortStep {
  /// A sort may be given the very arrays that it writes, and on the host also its spare ones.
  Columns from = {};
  Columns to = {};
  /// For a sort: room for a copy. It is one block of `spareBytes`, which starts with the keys.
  Columns spare = {};
  std::uint64_t spareBytes = 0;

  /// For a merge: the length of the left run, and how many elements lie between it and the right one.
  /// For `rank`: the length of the sorted run.
  std::uint64_t length = 0;
  std::uint64_t gap = 0;

  /// `sample` copies the keys at `positions` to `pivots`. `rank` writes to `positions` how many keys of the
  /// run come before each pivot.
  std::byte* pivots = nullptr;
  std::uint64_t* positions = nullptr;
  /// This many of the first pivots are from earlier runs, and so come before keys that are equal to them.
  std::uint64_t earlierPivots = 0;
};

/// Whether a GPU's radix sort moves such values itself. It sorts positions for others, and gathers them.
constexpr bool isWordValue(std::size_t size, std::size_t align) {
  return (size == 4 || size == 8) && align >= size;
}

constexpr std::size_t positionBytes(std::uint64_t count) { return count > UINT32_MAX ? 8 : 4; }

/// How much of SortStep::spare is for each value.
constexpr std::size_t spareValueBytes(SortOrder order, std::size_t size, std::size_t align,
                                      std::uint64_t count, bool isInPlace) {
  if (size == 0 || order.bits == 0 || isWordValue(size, align)) return size;
  const std::size_t positions = 2 * positionBytes(count);
  return isInPlace ? positions + size : positions < size ? size : positions;
}

/// One call of CUB's radix sort.
struct RadixSort {
  Columns from;
  Columns to;
  std::uint64_t count = 0;
  SortOrder order;
  /// It may use `from` as it likes, and then needs little temporary memory.
  bool overwrites = false;
  /// If this is null, the call only sets `temporaryBytes`.
  void* temporary = nullptr;
  std::size_t temporaryBytes = 0;
  /// Set by a call that overwrites, if it has left its results in `from`.
  bool endsInFrom = false;
};

/// Smaller keys take CUB twice as long to compile, so they are only sorted as unsigned, in ascending order.
template <class Key> inline constexpr bool hasEveryOrder = sizeof(Key) >= 4;

/// A GpuQueue::LibraryCall whose argument is a RadixSort. The runtime library has one for each type of key
/// and for values of 0, 4 and 8 bytes, so that a program need not compile CUB.
template <class Key, std::size_t ValueBytes> int radixSort(void* sort, void* stream);

}  // namespace skel::detail
