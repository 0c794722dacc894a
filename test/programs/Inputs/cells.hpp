// Scattered values for the cells of test grids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

struct Rgb {
  std::uint8_t r, g, b;
  bool operator==(const Rgb&) const = default;
};

/// A number is at least `Least`.
template <class T, unsigned Least = 0> T numbered(std::size_t i) {
  const auto word = unsigned(i * 2654435761U >> 9U);
  if constexpr (std::is_same_v<T, Rgb>) {
    return {std::uint8_t(word), std::uint8_t(word >> 8U), std::uint8_t(word >> 15U)};
  } else {
    return T(word % 101 + Least);
  }
}
