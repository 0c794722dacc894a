// What the chunks of a streamed call touch in its bound containers.
#pragma once

#include "plan/footprint.hpp"

#include <vector>

namespace skel::detail {

class ChunkFootprints {
 public:
  /// `operands` and `bindings` have the host addresses of the call's elements.
  ChunkFootprints(const Call& call, std::uint8_t chunkShift, std::span<std::byte* const> operands,
                  std::span<std::byte* const> bindings);

  /// Whether a binding stays on each device in full, in place of passing through with the chunks.
  [[nodiscard]] bool isWhole(std::size_t binding) const {
    return call_.bindings[binding].extent.kind == Extent::Kind::whole && !narrows(binding);
  }
  [[nodiscard]] bool narrows(std::size_t binding) const { return !narrowed_[binding].empty(); }
  [[nodiscard]] Footprint of(std::size_t binding, Range chunk) const {
    return narrows(binding) ? narrowed_[binding][chunk.begin >> chunkShift_]
                            : footprintOf(call_.bindings[binding], chunk);
  }
  /// Where a lane's memory for a footprint starts.
  [[nodiscard]] std::size_t startOf(std::size_t binding, const Footprint& footprint) const;
  /// How many elements that memory needs for any chunk.
  [[nodiscard]] std::size_t mostNeeded(std::size_t binding) const;
  /// Whether a chunk may write what another touches, so that they must run one after another.
  [[nodiscard]] bool interfere() const;

 private:
  const Call& call_;
  std::uint8_t chunkShift_;
  /// For each binding, each chunk's footprint, or none if it keeps its extent.
  std::vector<std::vector<Footprint>> narrowed_;
};

}  // namespace skel::detail
