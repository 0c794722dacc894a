// The data that both sides of the rows for sorts, keys and segments use.
#pragma once

#include "queries.hpp"

#include <algorithm>
#include <cmath>

namespace bench {

inline constexpr std::size_t keyCount = std::size_t{1} << 28;

struct alignas(16) Record {
  std::uint32_t major;
  std::uint32_t minor;
  std::uint64_t payload;
};
inline double summary(const Record& record) { return static_cast<double>(record.payload % 9973); }

struct RandomRecord {
  BENCH_ANYWHERE Record operator()(std::size_t i) const {
    return {below(i, 2, 1U << 16U), Random<std::uint32_t>{3}(i), i};
  }
};

struct IsBefore {
  BENCH_ANYWHERE bool operator()(const Record& a, const Record& b) const {
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
  }
};

/// Keys in runs whose lengths vary around `Length`, or all different.
template <std::uint32_t Length> struct RunKey {
  BENCH_ANYWHERE std::uint32_t operator()(std::size_t i) const {
    return static_cast<std::uint32_t>(i / Length + (i % Length > below(i / Length, 4, Length) ? 1 : 0));
  }
};

/// Sums of a million of these are exact in a float, however they are grouped.
struct SmallWhole {
  BENCH_ANYWHERE float operator()(std::size_t i) const { return static_cast<float>(below(i, 5, 4)); }
};

/// The lengths follow a power law, from 8 to 2^20.
inline std::vector<int> powerLawOffsets(std::size_t count) {
  std::vector<int> offsets{0};
  while (offsets.back() < static_cast<int>(count)) {
    const double length = std::min(8 * std::pow(1 - Random<double>{6}(offsets.size()), -1 / 1.2), 1048576.0);
    offsets.push_back(std::min(static_cast<int>(count), offsets.back() + static_cast<int>(length)));
  }
  return offsets;
}

}  // namespace bench
