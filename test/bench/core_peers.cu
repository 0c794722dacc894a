#include "peers.cuh"

#include <thrust/inner_product.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <cuda/functional>

namespace bench::peers {
namespace {

/// Lets Thrust use bulk copies, as CUB does unasked.
template <class F> auto copyable(F function) {
  return cuda::proclaim_copyable_arguments(std::move(function));
}

struct Axpy {
  float a;
  __host__ __device__ float operator()(float x, float y) const { return a * x + y; }
};

Digest thrustMap(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  thrust::device_vector<float> out(count);
  timer.measure([&] { thrust::transform(x.begin(), x.end(), out.begin(), copyable(Twice{})); });
  return digestOf(out);
}

Digest cubZipWith(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  thrust::device_vector<float> out(count);
  timer.measure([&] {
    check(cub::DeviceTransform::Transform(cuda::std::tuple{raw(x), raw(y)}, raw(out),
                                          static_cast<std::int64_t>(count), Axpy{3}));
    finish();
  });
  return digestOf(out);
}

Digest thrustZipWith(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  thrust::device_vector<float> out(count);
  timer.measure([&] { thrust::transform(x.begin(), x.end(), y.begin(), out.begin(), copyable(Axpy{3})); });
  return digestOf(out);
}

Digest thrustMapToNew(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  thrust::device_vector<float> out;
  timer.measure([&] {
    thrust::device_vector<float> fresh(count);
    thrust::transform(x.begin(), x.end(), fresh.begin(), copyable(Twice{}));
    out.swap(fresh);
  });
  return digestOf(out);
}

Digest cublasDot(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  const std::shared_ptr<float> sum = pinned<float>();
  const Blas blas;
  // Writing straight to pinned memory saves cuBLAS a copy.
  check(cublasSetPointerMode(blas.handle, CUBLAS_POINTER_MODE_DEVICE));
  timer.measure([&] {
    check(cublasSdot(blas.handle, static_cast<int>(count), raw(x), 1, raw(y), 1, sum.get()));
    finish();
  });
  return {*sum};
}

Digest thrustDot(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  float sum = 0;
  timer.measure([&] { sum = thrust::inner_product(x.begin(), x.end(), y.begin(), 0.0F); });
  return {sum};
}

Digest thrustReduce(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  float sum = 0;
  timer.measure([&] { sum = thrust::reduce(x.begin(), x.end()); });
  return {sum};
}

/// Only the copy is timed.
Digest pageableCopy(Timer& timer, std::size_t count) {
  const std::vector<float> x = randomHostVector<float>(count);
  thrust::device_vector<float> copy(count);
  timer.measure(
      [&] { check(cudaMemcpy(raw(copy), x.data(), count * sizeof(float), cudaMemcpyHostToDevice)); });
  return {thrust::reduce(copy.begin(), copy.end())};
}

const Peer all[] = {
    {"map into an existing vector", "CUB", cubMap<float>},
    {"map into an existing vector", "Thrust", thrustMap},
    {"zipWith into an existing vector", "CUB", cubZipWith},
    {"zipWith into an existing vector", "Thrust", thrustZipWith},
    {"map into a new vector", "Thrust", thrustMapToNew},
    {"reduce", "CUB", cubReduce<float>},
    {"dot product", "cuBLAS", cublasDot},
    {"dot product", "Thrust", thrustDot},
    {"scan", "CUB", cubScan<float>},
    {"reduce of 1024", "Thrust", thrustReduce},
    {"reduce of a 1 GiB std::vector", "cudaMemcpy", pageableCopy},
};

}  // namespace
}  // namespace bench::peers
