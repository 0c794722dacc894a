// The coordinates of an element of a call. For skelc each is a call that no pass sees through, so that it
// knows them in a subscript, and a kernel that has them can skip the divisions.
#pragma once

#include <skel/detail/contract/uniforms.hpp>

#ifdef __SKELC__
// It stands for `first + position * step`.
extern "C" [[gnu::const]] std::size_t skelCoordinate(std::size_t position, std::size_t axis,
                                                     std::size_t first, std::size_t step) noexcept;
#endif

namespace skel::detail {

inline std::size_t coordinate(std::size_t position, [[maybe_unused]] std::size_t axis, Ramp ramp) {
#ifdef __SKELC__
  return skelCoordinate(position, axis, ramp.first, ramp.step);
#else
  return ramp.first + position * ramp.step;
#endif
}

/// Indices without `ramps` count from zero.
template <unsigned Rank, class Ramps = std::nullptr_t> Cell cellOf(std::size_t index, const Grid& grid,
                                                                   Ramps ramps = {}) {
  const Cell cell = Rank == 1 ? Cell{0, index} : grid.cellAt<Rank>(index / grid.cols, index % grid.cols);
  const auto on = [&](unsigned axis, std::size_t position) {
    Ramp ramp;
    if constexpr (std::is_pointer_v<Ramps>) ramp = ramps[axis];
    return axis >= Rank ? 0 : coordinate(position, axis, ramp);
  };
  return {on(1, cell.row), on(0, cell.col), on(2, cell.plane), on(3, cell.volume)};
}

}  // namespace skel::detail
