// Without contraction, each choice of the host's vector instructions gives the plain build's bits.
// RUN: %cxx -std=c++20 -I%include -ffp-contract=off %s -o %t.plain && %t.plain > %t.expected
// RUN: %skelc --build --target=cpu %s -o %t -- -ffp-contract=off
// RUN: env SKEL_DEVICES=cpu SKEL_CPU_VECTORS=baseline %t | diff %t.expected -
// RUN: env SKEL_DEVICES=cpu SKEL_CPU_VECTORS=avx2 %t | diff %t.expected -
// RUN: env SKEL_DEVICES=cpu SKEL_CPU_VECTORS=avx512 %t | diff %t.expected -
// RUN: env SKEL_CPU_VECTORS=sse %t | FileCheck %s
// CHECK: SKEL_CPU_VECTORS="sse": allowed is baseline, avx2 or avx512
#include <skel/skel.hpp>

#include <bit>
#include <cmath>
#include <cstdio>
#include <functional>

template <class Container> void printHash(const Container& results) {
  std::uint64_t hash = 0;
  for (const float x : results) hash = hash * 1000003 + std::bit_cast<std::uint32_t>(x);
  std::printf("%lx\n", hash);
}

int main() try {
  constexpr std::size_t rows = 67;
  constexpr std::size_t cols = 211;
  const auto x =
      skel::map([](skel::Index2 p) { return static_cast<float>((p.row * 31 + p.col * 17) % 101) / 101; },
                skel::indices(rows, cols));
  const auto polynomial = [](float value) {
    float sum = value;
    for (int k = 0; k < 32; ++k) sum = sum * value + 0.3F;
    return sum;
  };
  printHash(skel::map(polynomial, x));
  printHash(skel::map([](float v) { return v > 0.5F ? 1 / std::sqrt(v * v + 1) : v * v; }, x));
  printHash(skel::mapOverlap([](skel::Window2<float> w) { return 0.3F * w(-2, 1) + 0.7F * w(2, -2); }, 2,
                             skel::wrap, x));

  skel::Matrix<float> y(rows, cols, 0);
  const auto relax = [&](skel::Index2 p) {
    const auto [r, c] = p;
    if (r != 0 && c != 0 && r < rows - 1 && c < cols - 1) y(r, c) = 0.3F * x(r - 1, c) + x(r + 1, c + 1);
  };
  skel::forEach(relax, skel::indices(rows, cols));
  printHash(y);
} catch (const skel::Error& error) {
  std::puts(error.what());
}
