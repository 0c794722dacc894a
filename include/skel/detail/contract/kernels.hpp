// The limits by which the library picks a GPU kernel, and by which skelc names it and plans around it.
#pragma once

#include <skel/detail/contract/body.hpp>

namespace skel::detail {

/// Larger values go through shared memory.
inline constexpr std::size_t registerBytes = 128;
/// Too few larger values fit shared memory to keep a multiprocessor busy.
inline constexpr std::size_t quickSharedBytes = 2048;

/// Smaller accumulators are quicker in registers, even if their operator works slice by slice.
inline constexpr std::size_t leastSlicedBytes = 48;

/// Whether a reduction's or scan's accumulators make it keep its tree in shared memory.
constexpr bool hasSharedTree(const Traits& traits, ScheduleKind schedule, std::size_t accumulatorSize) {
  // A scan's thread needs at least two terms to be quick.
  return traits.sliceBytes != 0 || accumulatorSize > (schedule == ScheduleKind::scan ? 80 : registerBytes);
}

/// The room in an argument block for a divisor's reciprocal (lowered/division.hpp).
inline constexpr std::size_t reciprocalBytes = 24;

/// Whether a thread can keep the neighbours of a few results of a stencil in its registers.
constexpr bool gathersInRegisters(const Traits& traits, const WindowTraits& window, std::size_t inSize,
                                  std::size_t outSize) {
  const auto isWord = [](std::size_t size) { return size == 1 || size == 2 || size == 4 || size == 8; };
  return traits.unrolls && window.hasFixedColumns && isWord(inSize) && isWord(outSize) &&
         window.rowRadius <= 2 && window.colRadius <= 2;
}

/// Whether a block can keep those of a tile of results in shared memory. A function that reads few of them is
/// better off without.
constexpr bool hasTiles(const WindowTraits& window, std::size_t inSize, std::size_t outSize) {
  const bool isSparse =
      window.isRadiusKnown && window.taps != 0 &&
      (32 + 2UL * window.rowRadius) * (64 + 2UL * window.colRadius) > 32UL * 64 * window.taps;
  return inSize <= 32 && outSize <= 64 && !isSparse;
}

}  // namespace skel::detail
