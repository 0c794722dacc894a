// The dot product of two vectors, through the MultiSkel paper's interface.
#include <skel/multiskel.hpp>

#include <cstddef>
#include <iostream>
#include <vector>

using namespace multiskel;

float multiply(float a, float b) { return a * b; }
float add(float a, float b) { return a + b; }

int main() {
  const std::size_t n = 1'000'000;
  std::vector<float> x(n);
  std::vector<float> y(n, 0.5F);
  for (std::size_t i = 0; i < n; ++i) x[i] = static_cast<float>(i % 4);

  cuInit();
  float* deviceX = cuAlloc<float>(n);
  float* deviceY = cuAlloc<float>(n);
  cuSetVector(n, x.data(), deviceX);
  cuSetVector(n, y.data(), deviceY);

  float dot = 0;
  cuZipWithReduce(multiply, add, n, deviceX, deviceY, &dot);
  std::cout << "dot product of " << n << " elements: " << dot << '\n';

  cuFree(deviceX);
  cuFree(deviceY);
  cuFinalize();
}
