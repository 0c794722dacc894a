// A vector goes from a skeleton to Thrust, to cuBLAS and back to a skeleton without leaving the GPU.
#include "sort_and_norm.hpp"

#include <skel/skel.hpp>

#include <functional>
#include <iostream>
#include <utility>

int main() {
  if (skel::devices().front().name != "gpu:0") {
    std::cerr << "sort_and_norm: the first device must be gpu:0\n";
    return 77;
  }

  // The numbers below n, shuffled.
  const std::size_t n = 1'000'000;
  auto x = skel::map([](std::size_t i) { return static_cast<float>(i * 7919 % n); }, skel::indices(n));

  sortWithThrust(skel::onDevice(x));
  const float norm = normWithCublas(skel::onDevice(std::as_const(x)));

  const auto isMisplaced = [](float value, std::size_t i) { return value == static_cast<float>(i) ? 0 : 1; };
  std::cout << "misplaced: " << skel::zipWithReduce(isMisplaced, std::plus<>{}, x, skel::indices(n)) << '\n';
  std::cout.precision(4);
  std::cout << "norm: " << norm << '\n';
  std::cout << "bytes to and from the host: " << skel::stats().bytesToHost + skel::stats().bytesToDevice
            << '\n';
}
