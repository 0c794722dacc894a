// The dot product of two vectors, in one pass and with no intermediate vector.
#include <skel/skel.hpp>

#include <cstddef>
#include <functional>
#include <iostream>

int main() {
  const std::size_t n = 1'000'000;
  const auto x = skel::map([](std::size_t i) { return static_cast<float>(i % 4); }, skel::indices(n));
  const skel::Vector<float> y(n, 0.5F);

  const float dot = skel::zipWithReduce([](float a, float b) { return a * b; }, std::plus<>{}, x, y);

  std::cout << "dot product of " << n << " elements: " << dot << '\n';
  for (const auto& device : skel::devices()) std::cout << "ran on " << device.name << '\n';
}
