// Function bodies that the product runs in a lambda, and the peers in a CUDA functor.
#pragma once

#include "data.hpp"

#include <cmath>

namespace bench {

/// Bound by the maths library.
BENCH_ANYWHERE inline float optionPrice(float x, float rate) {
  const float spot = 50 + 100 * x;
  const float d = (std::log(spot / 100) + rate) / 0.2F;
  return spot * std::erfc(-d) / 2 - 100 * std::exp(-rate) * std::erfc(0.2F - d) / 2;
}

/// Bound by a loop whose length depends on the element.
BENCH_ANYWHERE inline float collatzSteps(float x, int limit) {
  int steps = 0;
  for (auto n = static_cast<std::uint32_t>(x * 4096) + 1; n != 1 && steps < limit; ++steps) {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  }
  return static_cast<float>(steps);
}

}  // namespace bench
