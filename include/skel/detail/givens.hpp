// What the library itself hands to a pass: shapes, and containers that are not read element for element.
// A Given is copied into the launch's image, where the runtime points it at each device's memory. Both the
// user's types and a Body's stand-ins for them fit these templates, so kernels can read them too.
#pragma once

#include <skel/detail/body.hpp>

namespace skel::detail {

/// For inputs that are two-dimensional indices.
struct Grid {
  std::uint64_t cols;
};

enum class Edge : std::uint8_t { pad, nearest, wrap };

/// Where a position on an axis of this length leads; negative for padding.
SKEL_INLINE std::int64_t onGrid(std::int64_t position, std::int64_t length, Edge edge) {
  if (position >= 0 && position < length) return position;
  if (edge == Edge::wrap) return (position % length + length) % length;
  return edge == Edge::pad ? -1 : position < 0 ? 0 : length - 1;
}

/// A vector is one row.
template <class T> struct Stencil {
  const T* elements;
  /// Stands in for `elements` where a wrap passes an end of the container. A device holds only a halo of it.
  const T* farSide;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t rowRadius;
  std::int64_t colRadius;
  Edge edge;

  /// A kernel that has gathered an element's neighbours says where, and which element it is.
  const T* gathered;
  std::int64_t gatheredStride;
  std::uint64_t row;
  std::uint64_t col;

  alignas(T) std::byte padding[sizeof(T)];
};

/// Element `i * cols + j` of the result comes from row i of `left` and row j of `right`.
template <class Left, class Right> struct Pairs {
  const Left* left;
  const Right* right;
  std::uint64_t cols;
  std::uint64_t leftLength;
  std::uint64_t rightLength;
};

/// `length` elements along an axis are reduced to `groups` subtrees. Down the columns, there are `cols` of
/// them.
template <class T> struct Axis {
  const T* elements;
  std::uint64_t length;
  std::uint64_t groups;
  std::uint64_t cols;
};

/// Along a row, a GPU thread takes this many neighbours in one access, and a warp makes one subtree.
template <class T, class Accumulator> inline constexpr unsigned rowPacket =
    16 % sizeof(T) == 0 && sizeof(Accumulator) <= 16 ? 16 / sizeof(T) : 1;
template <class T, class Accumulator> inline constexpr std::uint64_t rowSubtree =
    std::uint64_t{32} * rowPacket<T, Accumulator>;

}  // namespace skel::detail
