// How the host cuts a grid into boxes that stay in a core's cache for several steps.
#pragma once

#include <skel/detail/contract/uniforms.hpp>

#include <array>

namespace skel::detail {

/// A number for each axis, from the innermost on.
using PerAxis = std::array<std::int64_t, highestRank>;

template <class T> PerAxis extentsOf(const Stencil<T>& stencil) {
  return {stencil.cols, stencil.rows, stencil.planes, stencil.volumes};
}
template <class T> PerAxis radiiOf(const Stencil<T>& stencil) {
  return {stencil.colRadius, stencil.rowRadius, stencil.planeRadius, stencil.volumeRadius};
}

/// Starting on a row takes about as long as computing this many cells.
inline constexpr std::int64_t cellsWorthOfRowStart = 32;

/// The extents of a box of results. With the cells that they depend on, it fits the cache unless it is one
/// cell.
inline PerAxis boxFor(unsigned rank, PerAxis box, const PerAxis& radii, std::int64_t steps,
                      std::size_t size) {
  // There are two buffers. A vector loses little by fitting the first cache, and a tensor needs all the
  // second.
  const double bytes = rank == 1 ? 12 << 10 : rank == 2 ? 256 << 10 : 512 << 10;
  while (true) {
    double cells = 1;
    double leastLoss = 0;
    unsigned cut = rank;
    for (unsigned axis = 0; axis < rank; ++axis) {
      cells *= static_cast<double>(box[axis] + 2 * steps * radii[axis]);
      const double loss = static_cast<double>(steps * radii[axis] + (axis == 0 ? cellsWorthOfRowStart : 0)) /
                          static_cast<double>(box[axis]);
      if (box[axis] == 1 || (cut != rank && loss >= leastLoss)) continue;
      cut = axis;
      leastLoss = loss;
    }
    if (cut == rank || cells * static_cast<double>(size) <= bytes) return box;
    box[cut] = (box[cut] + 1) / 2;
  }
}

}  // namespace skel::detail
