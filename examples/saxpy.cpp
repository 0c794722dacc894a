// SAXPY, y = a * x + y, in place. The lambda captures `a`, and the vectors stay on the devices between steps.
#include <skel/skel.hpp>

#include <cstddef>
#include <iostream>

void saxpy(float a, const skel::Vector<float>& x, skel::Vector<float>& y) {
  skel::zipWith([a](float xi, float yi) { return a * xi + yi; }, x, y, skel::into(y));
}

int main() {
  const std::size_t n = 1'000'000;
  const auto x = skel::map([](std::size_t i) { return static_cast<float>(i % 1000); }, skel::indices(n));
  skel::Vector<float> y(n, 1.F);

  for (const float a : {2.F, 0.5F}) saxpy(a, x, y);

  // get() fetches one element; y[i] would bring the whole vector to the host.
  for (const std::size_t i : {std::size_t{0}, std::size_t{1}, n - 1}) {
    std::cout << "y[" << i << "] = " << y.get(i) << '\n';
  }
}
