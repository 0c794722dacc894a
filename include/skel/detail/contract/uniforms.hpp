// What the library itself hands to a job: shapes, and containers that are not read element for element.
// A Uniform is copied into the launch's argument block, where the runtime points it at each device's memory.
// Both the user's types and a Body's stand-ins for them fit these templates, so kernels can read them too.
#pragma once

#include <skel/detail/contract/body.hpp>

namespace skel::detail {

/// For inputs that are indices: the extents of the call's shape, but for the outermost.
struct Grid {
  std::uint64_t cols;
  std::uint64_t rows = 1;
  std::uint64_t planes = 1;
  /// No input is a range with another step than one.
  bool hasUnitSteps = true;
  /// The low bits of a range's first column.
  std::uint8_t firstCol = 0;

  /// How many threads a kernel leaves idle before a row, so that each warp starts on a round index, where
  /// memory is likely to be aligned.
  [[nodiscard]] unsigned skew() const { return firstCol % 32U; }

  /// The cell at `col` of a row, where rows are counted through all planes.
  template <unsigned Rank> [[nodiscard]] SKEL_INLINE Cell cellAt(std::uint64_t row, std::uint64_t col) const {
    if constexpr (Rank <= 2) return {row, col};
    const std::uint64_t plane = row / rows;
    return {row % rows, col, Rank == 3 ? plane : plane % planes, Rank == 3 ? 0 : plane / planes};
  }
};

/// The indices along one axis of a range.
struct Ramp {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
};

/// For a call with a range among its inputs. Axes count from the innermost.
template <std::size_t Inputs> struct RangedGrid : Grid {
  Ramp ramps[Inputs][highestRank];
};

/// Where a position on an axis of this length leads; negative for padding. `isNear` promises that it lies
/// within one length of the axis.
SKEL_INLINE std::int64_t onGrid(std::int64_t position, std::int64_t length, Edge edge, bool isNear = false) {
  if (edge == Edge::wrap && isNear)
    return position + (position < 0 ? length : position < length ? 0 : -length);
  if (position >= 0 && position < length) return position;
  if (edge == Edge::wrap) return (position % length + length) % length;
  return edge == Edge::pad ? -1 : position < 0 ? 0 : length - 1;
}

/// A vector is one row, and a matrix one plane.
template <class T> struct Stencil {
  const T* elements;
  /// Stands in for `elements` where a wrap passes an end of the container. A device holds only a halo of it.
  const T* farSide;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t rowRadius;
  std::int64_t colRadius;
  std::int64_t planes = 1;
  std::int64_t volumes = 1;
  std::int64_t planeRadius = 0;
  std::int64_t volumeRadius = 0;
  alignas(T) std::byte padding[sizeof(T)];

  [[nodiscard]] SKEL_INLINE Grid grid() const {
    return {std::uint64_t(cols), std::uint64_t(rows), std::uint64_t(planes)};
  }

  /// Whether all neighbours of a cell in this row lie in rows that exist.
  template <int Rank> [[nodiscard]] SKEL_INLINE bool isInnerRow(Cell cell) const {
    return isInside(cell.row, rowRadius, rows) && (Rank < 3 || isInside(cell.plane, planeRadius, planes)) &&
           (Rank < 4 || isInside(cell.volume, volumeRadius, volumes));
  }
  template <int Rank> [[nodiscard]] SKEL_INLINE bool isInner(Cell cell) const {
    return isInnerRow<Rank>(cell) && isInside(cell.col, colRadius, cols);
  }
  SKEL_INLINE static bool isInside(std::uint64_t at, std::int64_t radius, std::int64_t length) {
    return std::int64_t(at) >= radius && std::int64_t(at) < length - radius;
  }

  /// The element at any position, which may lie beyond the edges.
  template <Edge How, int Rank>
  [[nodiscard]] SKEL_INLINE const T* find(std::int64_t row, std::int64_t col, std::int64_t plane = 0,
                                          std::int64_t volume = 0, bool isNear = false) const {
    const std::int64_t v = Rank < 4 ? 0 : onGrid(volume, volumes, How, isNear);
    const std::int64_t p = Rank < 3 ? 0 : onGrid(plane, planes, How, isNear);
    const std::int64_t r = Rank < 2 ? 0 : onGrid(row, rows, How, isNear);
    const std::int64_t c = onGrid(col, cols, How, isNear);
    const bool passesEnd = Rank == 1 ? c != col : Rank == 2 ? r != row : Rank == 3 ? p != plane : v != volume;
    const T* const first = How == Edge::wrap && passesEnd ? farSide : elements;
    if (How == Edge::pad && (v | p | r | c) < 0) return reinterpret_cast<const T*>(padding);
    return first + (v * planes + p) * (rows * cols) + (r * cols + c);
  }
};

/// A stencil that is applied to its own results, `steps` times in one pass.
template <class T> struct RepeatedStencil {
  Stencil<T> stencil;
  std::int64_t steps;
};

/// Element `i * cols + j` of the result comes from row i of `left` and row j of `right`.
template <class Left, class Right> struct Pairs {
  const Left* left;
  const Right* right;
  std::uint64_t cols;
  std::uint64_t leftLength;
  std::uint64_t rightLength;
};

/// `length` elements along an axis of a matrix with `cols` columns are reduced to `groups` subtrees.
struct Axis {
  const void* elements;
  std::uint64_t length;
  std::uint64_t groups;
  std::uint64_t cols;
};

/// Along a row, a GPU thread takes this many neighbours in one access, and a warp makes one subtree.
template <class T, class Accumulator> inline constexpr unsigned rowPacket =
    16 % sizeof(T) == 0 && sizeof(Accumulator) <= 16 ? 16 / sizeof(T) : 1;
template <class T, class Accumulator> inline constexpr std::uint64_t rowSubtree =
    std::uint64_t{32} * rowPacket<T, Accumulator>;
/// Down a column, one thread makes a subtree.
template <class Accumulator> inline constexpr std::uint64_t columnSubtree = sizeof(Accumulator) > 16 ? 4 : 32;

}  // namespace skel::detail
