// What the cpu device's rows share with their peers.
#pragma once

#include "data.hpp"
#include "harness.hpp"

#include <bit>
#include <cmath>
#include <string>

namespace bench {

/// One length that the caches hold, and one that they do not. Both are squares, for the Jacobi step.
inline constexpr std::size_t cachedCount = std::size_t{1} << 18;
inline constexpr std::size_t largeCount = std::size_t{1} << 28;

/// For the loops with more arithmetic.
inline constexpr std::size_t middleCount = std::size_t{1} << 22;

inline constexpr std::size_t sortedCount = std::size_t{1} << 24;

/// How many the peers use.
int cpuCores();

inline std::string cpuRowName(const std::string& work, std::size_t count) {
  return work + ", 2^" + std::to_string(std::countr_zero(count)) + ", " + std::to_string(cpuCores()) +
         " cores";
}

inline std::size_t sideOf(std::size_t count) { return std::size_t{1} << std::countr_zero(count) / 2; }

/// Element i of random sequence `seed`: one in 64 is 1 to 3, and the rest are 0. Sums of these are exact in a
/// float, so results must agree however a peer groups them.
struct Sparse {
  std::uint64_t seed = 0;
  float operator()(std::size_t i) const {
    const std::uint32_t bits = Random<std::uint32_t>{seed}(i);
    return bits % 64 == 0 ? static_cast<float>(bits / 64 % 3 + 1) : 0;
  }
};

inline float affine(float x) { return 3 * x + 1; }
inline float average(float up, float down, float left, float right) {
  return 0.25F * (up + down + left + right);
}

inline float polynomial(float x) {
  float sum = x;
  for (int k = 0; k < 32; ++k) sum = sum * x + 0.25F;
  return sum;
}

inline float branch(float x) { return x > 0.5F ? 1 / std::sqrt(x * x + 1) : x * x; }

inline constexpr int wideRadius = 4;

template <class Window> float convolved(Window w) {
  float sum = 0;
#pragma GCC unroll 9
  for (int r = -wideRadius; r <= wideRadius; ++r) {
#pragma GCC unroll 9
    for (int c = -wideRadius; c <= wideRadius; ++c) sum += w(r, c) * static_cast<float>(r * r + c * c + 1);
  }
  return sum;
}

/// `element(row, col)` at cells whose windows lie within the grid.
template <class Element> Digest sampleInterior(std::size_t side, Element element) {
  const std::size_t inner = side - std::size_t{2} * wideRadius;
  return sample(inner * inner,
                [&](std::size_t i) { return element(i / inner + wideRadius, i % inner + wideRadius); });
}

}  // namespace bench
