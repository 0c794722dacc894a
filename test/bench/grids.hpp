// Sizes and functions that both sides of the two-dimensional rows use.
#pragma once

#include "data.hpp"

#include <cmath>

namespace bench {

inline constexpr std::size_t imageSide = 16384;
inline constexpr std::size_t productSide = 4096;
inline constexpr std::size_t bins = 256;

template <class Window> BENCH_ANYWHERE float jacobi(const Window& w) {
  return 0.25F * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
}

template <class Window> BENCH_ANYWHERE std::uint8_t sobel(const Window& w) {
  const int across = w(-1, 1) + 2 * w(0, 1) + w(1, 1) - w(-1, -1) - 2 * w(0, -1) - w(1, -1);
  const int down = w(1, -1) + 2 * w(1, 0) + w(1, 1) - w(-1, -1) - 2 * w(-1, 0) - w(-1, 1);
  const auto size = static_cast<int>(std::sqrt(static_cast<float>(across * across + down * down)));
  return static_cast<std::uint8_t>(size < 255 ? size : 255);
}

}  // namespace bench
