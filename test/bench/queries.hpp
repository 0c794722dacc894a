// The columns and arithmetic that both sides of the database rows use. The table resembles TPC-H's lineitem.
#pragma once

#include "data.hpp"

namespace bench {

inline constexpr std::size_t tableRows = std::size_t{1} << 27;

/// Element i of random sequence `seed`, below `bound`.
BENCH_ANYWHERE inline std::uint32_t below(std::size_t i, std::uint64_t seed, std::uint32_t bound) {
  return static_cast<std::uint32_t>(std::uint64_t{Random<std::uint32_t>{seed}(i)} * bound >> 32U);
}

/// One of 2^Bits keys. Skewed keys follow Zipf's law, with the hot ones spread over the table.
template <unsigned Bits, bool IsSkewed> struct Key {
  BENCH_ANYWHERE std::uint32_t operator()(std::size_t i) const {
    if (!IsSkewed) return below(i, 1, 1U << Bits);
    const std::uint32_t octave = 1U << below(i, 11, Bits);
    return (octave + below(i, 12, octave)) * 2654435761U % (1U << Bits);
  }
};

/// Days since 1992 began.
struct Shipped {
  BENCH_ANYWHERE int operator()(std::size_t i) const { return 1 + static_cast<int>(below(i, 1, 2526)); }
};
struct Quantity {
  BENCH_ANYWHERE double operator()(std::size_t i) const { return 1 + below(i, 2, 50); }
};
struct Discount {
  BENCH_ANYWHERE double operator()(std::size_t i) const { return below(i, 3, 11) / 100.0; }
};
struct Tax {
  BENCH_ANYWHERE double operator()(std::size_t i) const { return below(i, 4, 9) / 100.0; }
};
struct Price {
  BENCH_ANYWHERE double operator()(std::size_t i) const {
    return Quantity{}(i) * (90000 + below(i, 5, 120000)) / 100.0;
  }
};
struct Flag {
  BENCH_ANYWHERE std::uint8_t operator()(std::size_t i) const {
    return Shipped{}(i) + below(i, 6, 30) <= 1263 ? 2 * below(i, 7, 2) : 1;
  }
};
struct Status {
  BENCH_ANYWHERE std::uint8_t operator()(std::size_t i) const { return Shipped{}(i) > 1263 ? 1 : 0; }
};

// The conditions of query 6.
BENCH_ANYWHERE inline bool isInYear(int day) { return day >= 731 && day < 1096; }
BENCH_ANYWHERE inline bool isMiddling(double discount) { return discount >= 0.045 && discount <= 0.075; }
BENCH_ANYWHERE inline bool isFew(double quantity) { return quantity < 24; }

// Query 1 has six sums in each of six groups.
inline constexpr int groupCount = 6;
inline constexpr int sumCount = 6;
inline constexpr int lastDay = 2436;

}  // namespace bench
