// What the product's side and the hand-written MPI side of scripts/time-ranks share.
#pragma once

#include "../applications.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace bench {

inline constexpr std::size_t dotCount = std::size_t{1} << 28U;
inline constexpr std::size_t heatSide = 16384;
inline constexpr int heatSteps = 4;
inline constexpr std::size_t osemEvents = 1'000'000;

inline float diffuse(float up, float down, float left, float right) { return (up + down + left + right) / 4; }

/// The median of `runs` after one to warm up.
template <class Work> double secondsOf(int runs, const Work& work) {
  std::vector<double> times;
  work();
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Both sides must agree on `result`.
inline void report(const char* work, double seconds, double result) {
  std::printf("%s %g %.9g\n", work, seconds, result);
}

inline constexpr int dotRuns = 21;
inline constexpr int heatRuns = 5;
inline constexpr int osemRuns = 3;

}  // namespace bench
