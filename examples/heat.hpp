// Heat spreads from a hot square in a plate whose edges are kept cold.
#pragma once

#include <skel/skel.hpp>

inline skel::Matrix<double> hotSquare(std::size_t side) {
  const auto isMiddle = [side](std::size_t at) { return 3 * at / side == 1; };
  return skel::map([&](skel::Index2 p) { return isMiddle(p.row) && isMiddle(p.col) ? 100.0 : 0.0; },
                   skel::indices(side, side));
}

inline double diffuse(skel::Window2<double> t) {
  return t(0, 0) + 0.2 * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
}

/// Several steps share each pass over memory, and each exchange of halo rows between devices.
inline skel::Matrix<double> spread(const skel::Matrix<double>& plate, std::size_t steps) {
  return skel::iterate(diffuse, 1, skel::pad(0.0), plate, steps);
}
