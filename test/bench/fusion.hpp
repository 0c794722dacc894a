// The arithmetic and data of the fusion rows, which the product and its peers share.
#pragma once

#include "data.hpp"

#include <cmath>
#include <vector>

namespace bench {

inline constexpr float interest = 0.02F;
inline constexpr float volatility = 0.3F;

// The random numbers are from 0 to 1, so each is moved away from zero.

BENCH_ANYWHERE inline float firstDistance(float spot, float strike, float years) {
  return (std::log((spot + 1) / (strike + 1)) + (interest + volatility * volatility / 2) * (years + 1)) /
         (volatility * std::sqrt(years + 1));
}
BENCH_ANYWHERE inline float secondDistance(float first, float years) {
  return first - volatility * std::sqrt(years + 1);
}
BENCH_ANYWHERE inline float normalBelow(float x) { return std::erfc(x * -0.70710678F) / 2; }
BENCH_ANYWHERE inline float callPrice(float spot, float strike, float years, float first, float second) {
  return (spot + 1) * first - (strike + 1) * std::exp(-interest * (years + 1)) * second;
}

inline constexpr int solverSteps = 25;

/// The five-point Laplacian of a square grid, in compressed rows.
struct Poisson {
  explicit Poisson(std::size_t unknowns) {
    const auto count = static_cast<int>(unknowns);
    const auto side = static_cast<int>(std::sqrt(count));
    for (int row = 0; row < count; ++row) {
      for (const int step : {-side, -1, 0, 1, side}) {
        const int col = row + step;
        if (col < 0 || col >= count || (std::abs(step) == 1 && col / side != row / side)) continue;
        cols.push_back(col);
        values.push_back(step == 0 ? 4 : -1);
      }
      starts.push_back(static_cast<int>(cols.size()));
    }
  }

  std::vector<int> starts = {0};
  std::vector<int> cols;
  std::vector<double> values;
};

}  // namespace bench
