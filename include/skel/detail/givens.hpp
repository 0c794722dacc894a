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

/// An array of shape (any, length, inner), to be reduced along its middle axis into `groups` subtrees.
template <class T> struct Axis {
  const T* elements;
  std::uint64_t length;
  std::uint64_t inner;
  std::uint64_t groups;
};

/// Where filter puts what it keeps.
template <class T> struct Kept {
  T* elements;
  Grid grid;
};

}  // namespace skel::detail
