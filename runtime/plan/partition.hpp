// How elements are shared out. The usual partition depends on the count and the devices' weights alone, not
// on the skeleton or the element type, so a chain of calls finds its data in place.
#pragma once

#include "support/inline_vector.hpp"
#include "support/range.hpp"

#include <cstdint>
#include <span>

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

/// A device, and how much of a call it takes beside others.
struct Share {
  std::size_t device = 0;
  double weight = 1;

  friend bool operator==(const Share&, const Share&) = default;
};
using Shares = std::span<const Share>;

/// Consecutive blocks of whole chunks, in proportion to the weights.
class Partition {
 public:
  /// `count` is not zero, and there is at least one share.
  Partition(std::size_t count, Shares shares);
  /// Starts one that has no parts yet.
  Partition(std::size_t count, std::uint8_t chunkShift) : count_(count), chunkShift_(chunkShift) {}
  /// Gives a device the elements up to `end` that no part has, if there are any.
  void append(std::size_t device, std::size_t end);

  [[nodiscard]] bool hasBlocksOf(const Partition& other) const {
    return std::ranges::equal(parts_, other.parts_);
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::uint8_t chunkShift() const { return chunkShift_; }
  /// There are fewer parts than shares when there are too few chunks to go round.
  [[nodiscard]] std::size_t parts() const { return parts_.size(); }
  [[nodiscard]] std::size_t device(std::size_t part) const { return parts_[part].device; }
  /// No part's block is empty.
  [[nodiscard]] Range block(std::size_t part) const { return parts_[part].block; }

 private:
  struct Part {
    std::size_t device;
    Range block;

    friend bool operator==(const Part&, const Part&) = default;
  };

  std::size_t count_;
  std::uint8_t chunkShift_;
  InlineVector<Part, 8> parts_;
};

}  // namespace skel::detail
