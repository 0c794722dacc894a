// Where a container's elements should live, for `setDistribution`. It takes effect at the container's next
// use, moves only what is missing, and never changes a result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace skel {
namespace detail {

struct Distribution {
  enum class Kind : std::uint8_t { block, single, copy };
  Kind kind = Kind::block;
  std::size_t device = 0;
  /// Elements on either side of a block that its device holds too.
  std::size_t radius = 0;
};

}  // namespace detail

/// A consecutive part on each device. The default.
constexpr detail::Distribution block() { return {}; }
/// All on one device, counted modulo their number; calls over the container then run there.
constexpr detail::Distribution single(std::size_t device = 0) {
  return {detail::Distribution::Kind::single, device};
}
/// All on every device.
constexpr detail::Distribution copy() { return {detail::Distribution::Kind::copy}; }
/// As `block`, with this many of the neighbours' elements, or rows of a Matrix.
constexpr detail::Distribution overlap(std::size_t radius) {
  return {detail::Distribution::Kind::block, 0, radius};
}

}  // namespace skel
