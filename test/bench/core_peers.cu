#include "peers.cuh"

#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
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
                                          static_cast<std::int64_t>(count), Axpy{3}, stream()));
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

/// The new vector comes from a pool, and is not cleared.
Digest cubMapToNew(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  thrust::mr::disjoint_unsynchronized_pool_resource<thrust::device_memory_resource,
                                                    thrust::mr::new_delete_resource>
      pool;
  const std::size_t bytes = count * sizeof(float);
  auto out = pool.allocate(bytes);
  timer.measure([&] {
    const auto fresh = pool.allocate(bytes);
    check(cub::DeviceTransform::Transform(raw(x), static_cast<float*>(fresh.get()),
                                          static_cast<std::int64_t>(count), Twice{}, stream()));
    pool.deallocate(std::exchange(out, fresh), bytes);
    finish();
  });
  const thrust::device_ptr<float> results(static_cast<float*>(out.get()));
  return sample(count, [&](std::size_t i) { return static_cast<float>(results[i]); });
}

Digest cublasDot(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  const std::shared_ptr<float> sum = pinned<float>();
  const Blas blas;
  // Writing straight to pinned memory saves cuBLAS a copy.
  check(cublasSetPointerMode(blas.handle, CUBLAS_POINTER_MODE_DEVICE));
  measurePolling(timer, *sum, [&] {
    check(cublasSdot(blas.handle, static_cast<int>(count), raw(x), 1, raw(y), 1, sum.get()));
  });
  return {*sum};
}

Digest cubDot(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  const std::shared_ptr<float> sum = pinned<float>();
  measurePolling(timer, *sum,
                 cubSum(zipped(cuda::std::multiplies<float>{}, raw(x), raw(y)), count, sum.get()));
  return {*sum};
}

const Peer all[] = {
    {"map into an existing vector", "CUB", cubMap<float>},
    {"map into an existing vector", "Thrust", thrustMap},
    {"zipWith into an existing vector", "CUB", cubZipWith},
    {"zipWith into an existing vector", "Thrust", thrustZipWith},
    {"map into a new vector", "CUB with a pool", cubMapToNew},
    {"reduce", "CUB", cubReduce<float>},
    {"dot product", "cuBLAS", cublasDot},
    {"dot product", "CUB", cubDot},
    {"scan", "CUB", cubScan<float>},
    {"reduce of 1024", "CUB", cubReduce<float>},
};

}  // namespace
}  // namespace bench::peers
