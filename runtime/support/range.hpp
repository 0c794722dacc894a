#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace skel::detail {

/// The indices from `begin` up to but not including `end`.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return begin == end; }
  [[nodiscard]] constexpr bool contains(Range other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  [[nodiscard]] constexpr Range shifted(std::size_t by) const { return {begin + by, end + by}; }

  friend constexpr bool operator==(Range, Range) = default;
};

inline constexpr Range everyIndex{0, SIZE_MAX};

constexpr Range intersection(Range a, Range b) {
  const Range both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
  return both.begin < both.end ? both : Range{};
}

/// The smallest range that contains both.
constexpr Range hull(Range a, Range b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

constexpr std::size_t divideRoundingUp(std::size_t value, std::size_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr std::size_t roundUp(std::size_t value, std::size_t multiple) {
  return divideRoundingUp(value, multiple) * multiple;
}

}  // namespace skel::detail
