// What scripts/time-build gives nvcc.
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>

#include <cstdio>

int main() {
  const thrust::device_vector<float> x(1 << 20, 1.0F);
  const thrust::device_vector<float> y(1 << 20, 2.0F);
  std::printf("%f\n", thrust::inner_product(x.begin(), x.end(), y.begin(), 0.0F));
}
