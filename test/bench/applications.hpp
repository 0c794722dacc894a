// The arithmetic and data of the applications, which the product and the hand-written kernels share.
#pragma once

#include "data.hpp"

#include <cmath>

namespace bench {

inline constexpr std::size_t pictureWidth = 4096;
inline constexpr std::size_t pictureHeight = 3072;

BENCH_ANYWHERE inline std::uint8_t escapeTime(std::size_t row, std::size_t col) {
  const float cr = static_cast<float>(static_cast<int>(col) - 2944) / 1024;
  const float ci = static_cast<float>(static_cast<int>(row) - 1536) / 1024;
  float r = 0;
  float i = 0;
  int step = 0;
  for (; step < 255 && r * r + i * i <= 4; ++step) {
    const float next = r * r - i * i + cr;
    i = 2 * r * i + ci;
    r = next;
  }
  return static_cast<std::uint8_t>(step);
}

struct alignas(16) Body {
  float x, y, z, mass;
};

BENCH_ANYWHERE inline Body bodyAt(std::size_t i) {
  return {Random<float>{0}(i), Random<float>{1}(i), Random<float>{2}(i), 1};
}

BENCH_ANYWHERE inline void attract(Body& sum, const Body& own, const Body& other) {
  const float x = other.x - own.x;
  const float y = other.y - own.y;
  const float z = other.z - own.z;
  const float squared = x * x + y * y + z * z + 0.01F;
  const float strength = other.mass / (squared * std::sqrt(squared));
  sum = {sum.x + x * strength, sum.y + y * strength, sum.z + z * strength, 0};
}

inline constexpr int imageWidth = 150;
inline constexpr int imageDepth = 280;
inline constexpr std::size_t voxels = std::size_t{imageWidth} * imageWidth * imageDepth;

/// Calls `visit(voxel)` for each layer that a random line of response crosses.
template <class Visit> BENCH_ANYWHERE void traceEvent(std::size_t event, Visit visit) {
  const auto end = [=](std::uint64_t seed, int length) {
    return Random<float>{seed}(event) * static_cast<float>(length - 1);
  };
  const float y = end(0, imageWidth);
  const float z = end(1, imageDepth);
  const float dy = (end(2, imageWidth) - y) / 256;
  const float dz = (end(3, imageDepth) - z) / 256;
  for (int x = 0; x < imageWidth; ++x) {
    const auto along = static_cast<float>(x);
    visit((static_cast<int>(std::fma(dz, along, z)) * imageWidth + static_cast<int>(std::fma(dy, along, y))) *
              imageWidth +
          x);
  }
}

inline constexpr std::uint32_t meshSide = 2048;
inline constexpr std::size_t meshNodes = std::size_t{meshSide} * meshSide;

struct alignas(8) MeshEdge {
  std::uint32_t from, to;
};

BENCH_ANYWHERE inline MeshEdge edgeAt(std::size_t i) {
  const std::size_t jump = i % 3 == 0 ? 1 : meshSide + i % 3 - 1;
  return {static_cast<std::uint32_t>(i / 3), static_cast<std::uint32_t>((i / 3 + jump) % meshNodes)};
}

BENCH_ANYWHERE inline double viscosity(double a, double b) {
  return 0.05 * std::sqrt(1.4 * (a + b)) * (a - b);
}

}  // namespace bench
