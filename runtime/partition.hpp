// How elements are shared out. The partition depends on the count and the number of devices alone, not on the
// skeleton or the element type, so a chain of calls finds its data in place.
#pragma once

#include "range.hpp"

#include <cstdint>

namespace skel::detail {

/// Chunks between devices have at least 2^8 elements.
constexpr std::uint8_t leastChunkShift = 8;

/// The largest power of two that gives each of `parts` at least 32 chunks, as a shift. Zero if there is none.
std::uint8_t chunkShiftFor(std::size_t count, std::size_t parts);

/// Part `part` of `count` things cut into `parts` consecutive runs. The earlier runs are one longer.
Range evenShare(std::size_t count, std::size_t parts, std::size_t part);

/// The elements of a run of chunks, where only the last of all chunks may be short.
Range elementsOfChunks(Range chunks, std::uint8_t chunkShift, std::size_t count);

/// The chunks that hold `elements`, which start on a chunk boundary.
Range chunksOfElements(Range elements, std::uint8_t chunkShift);

/// Consecutive blocks of whole chunks, one for each of `parts()` neighbouring devices.
class Partition {
 public:
  /// Neither is zero.
  Partition(std::size_t count, std::size_t devices, std::size_t firstDevice = 0);

  /// The device that has a part.
  [[nodiscard]] std::size_t device(std::size_t part) const { return firstDevice_ + part; }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::uint8_t chunkShift() const { return chunkShift_; }
  /// Fewer than the devices when there are too few chunks to go round.
  [[nodiscard]] std::size_t parts() const { return parts_; }
  /// Never empty. `device` is less than `parts()`.
  [[nodiscard]] Range block(std::size_t device) const;

 private:
  std::size_t count_;
  std::uint8_t chunkShift_;
  std::size_t chunks_;
  std::size_t parts_;
  std::size_t firstDevice_;
};

/// What a device allocates to hold `wanted` as well as its present window. A window starts on a multiple of
/// 16 elements, so every such element is 16-byte aligned whatever its size.
Range grownWindow(Range window, Range wanted);

}  // namespace skel::detail
