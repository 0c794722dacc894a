// Element types and random data that the product's side and the peers share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

namespace bench {

struct Triple {
  std::uint32_t x, y, z;
  BENCH_ANYWHERE Triple operator+(const Triple& other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
};

/// 32 bytes.
struct Octet {
  Triple low;
  Triple high;
  std::uint32_t u, v;
  BENCH_ANYWHERE Octet operator+(const Octet& other) const {
    return {low + other.low, high + other.high, u + other.u, v + other.v};
  }
};

/// Element i of the random sequence `seed`. Floating-point values are in [0, 1).
template <class T> struct Random {
  std::uint64_t seed = 0;

  BENCH_ANYWHERE T operator()(std::size_t i) const {
    std::uint64_t bits = (i + (seed << 40U) + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 31U) * 0xD6E8FEB86659FD93U;
    const auto word = static_cast<std::uint32_t>(bits >> 32U);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(word >> 8U) / (1U << 24U);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(word);
    } else if constexpr (std::is_same_v<T, Triple>) {
      return {word, word * word, word ^ static_cast<std::uint32_t>(bits)};
    } else {
      return {Random<Triple>{seed + 1}(i), Random<Triple>{seed + 2}(i), word, ~word};
    }
  }
};

template <class T> std::vector<T> randomHostVector(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = Random<T>{}(i);
  return values;
}

/// A number for a Digest that depends on every field.
inline double summary(double value) { return value; }
inline double summary(const Triple& value) { return (value.x + 3 * value.y + 5 * value.z) % 9973; }
inline double summary(const Octet& value) {
  return summary(value.low + value.high + Triple{value.u, value.v, value.high.z});
}

/// The name of a row of the sweep.
template <class T> std::string sweepName(const char* skeleton) {
  return std::string(skeleton) + (sizeof(T) < 10 ? ",  " : ", ") + std::to_string(sizeof(T)) + " B";
}

/// One `Sweep` for each element type.
template <template <class> class Sweep> using Sweeps =
    std::tuple<Sweep<std::uint8_t>, Sweep<float>, Sweep<double>, Sweep<Triple>, Sweep<Octet>>;

}  // namespace bench
