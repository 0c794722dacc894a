// Prefix sums: where each word starts in a text, running totals, and a recurrence solved by a scan.
#include <skel/skel.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <vector>

/// x -> scale * x + shift. Composing two is associative but not commutative, which is all that a scan needs.
struct Step {
  double scale;
  double shift;
};

Step compose(Step first, Step second) {
  return {first.scale * second.scale, first.shift * second.scale + second.shift};
}

template <class T> void print(const char* title, const skel::Vector<T>& values) {
  std::cout << title << ':';
  for (const T& value : values) std::cout << ' ' << value;
  std::cout << '\n';
}

int main() {
  const std::vector<int> lengths{3, 1, 4, 1, 5, 9, 2, 6};
  print("starts", skel::exclusiveScan(std::plus<>{}, lengths, 0));
  print("ends", skel::scan(std::plus<>{}, lengths));

  const std::size_t n = 1'000'000;
  const auto odd = skel::map([](std::size_t i) { return std::uint64_t{2 * i + 1}; }, skel::indices(n));
  const auto squares = skel::scan(std::plus<>{}, odd);
  std::cout << "sum of the first " << n << " odd numbers: " << squares.get(n - 1) << '\n';

  // A moving average: each step keeps half of the last value and adds half of the new one.
  const auto steps = skel::map([](int length) { return Step{0.5, 0.5 * length}; }, lengths);
  print("smoothed", skel::map([](Step sofar) { return sofar.shift; }, skel::scan(compose, steps)));
}
