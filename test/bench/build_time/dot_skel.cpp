// What scripts/time-build gives skelc.
#include <skel/skel.hpp>

#include <cstdio>
#include <functional>

int main() {
  const skel::Vector<float> x(1 << 20, 1.0F);
  const skel::Vector<float> y(1 << 20, 2.0F);
  std::printf("%f\n", skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, x, y));
}
