// Square roots that an unrolled loop takes together have the bits of those taken alone.
// usage: square_roots [all]     With `all`, tries every float.
// RUN: %skelc %s -o %t.cu && grep -E 'takeRoots\((\w+, ){7}\w+\)' %t.cu
// RUN: %check-program %s %t
// RUN: %if gpu %{ env SKEL_DEVICES=gpu:0 %t all %}
#include "Inputs/expect.hpp"

#include <bit>
#include <functional>
#include <limits>
#include <vector>

using Bits = std::uint32_t;

namespace {

/// All NaNs count as one.
std::uint64_t bitsOfRoot(Bits square) {
  const float root = std::sqrt(std::bit_cast<float>(square));
  return std::isnan(root) ? 1 : std::bit_cast<Bits>(root);
}

void sweep(Bits stride) {
  const std::vector<Bits> offsets{0, 1, 2, 3, 4, 5, 6, 7};
  const auto digestOfRound = [&](std::size_t i) {
    const Bits first = Bits(i) * stride;
    std::uint64_t digest = 0;
    for (const Bits offset : offsets) digest = digest * 1000003 + bitsOfRoot(first + offset);
    return digest;
  };
  const auto alone = [=](std::size_t i) {
    std::uint64_t weight = 1;
    for (std::size_t later = i % 8; later < 7; ++later) weight *= 1000003;
    return weight * bitsOfRoot(Bits(i / 8) * stride + Bits(i % 8)) * (i / 8 * 2 + 1);
  };
  const std::size_t rounds = (std::size_t{1} << 32U) / stride;
  const auto together = [&](std::size_t i) { return digestOfRound(i) * (i * 2 + 1); };
  expect(skel::mapReduce(together, std::plus<>{}, skel::indices(rounds)) ==
         skel::mapReduce(alone, std::plus<>{}, skel::indices(8 * rounds)));
}

void rootsOfRootsAndOddValues() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> values{1, 0, 4, 1e-40F, 9, -0.F, 3e38F, 2,  7, 1e-31F,
                                  5, 6, 8, 3,      1, 2,    10,    11, 12};
  expectSame([&](std::size_t i) {
    float sum = 0;
    for (const float value : values) sum += std::sqrt(std::sqrt(value * float(i % 3) / 2));
    return sum;
  });
  expectSame([&](std::size_t i) {
    float sum = 0;
    for (const float value : values) sum += 1 / std::sqrt(i == 5 ? infinity : value - float(i % 4) + 2);
    return sum;
  });
}

}  // namespace

int main(int argc, char** /*argv*/) {
  sweep(argc > 1 ? 8 : 1U << 16U);
  rootsOfRootsAndOddValues();
}
