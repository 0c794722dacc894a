// What the peers of every family need. CUB gets its temporary storage beforehand and writes a reduction's
// result straight to pinned memory, which is its fastest form.
#pragma once

#include "data.hpp"
#include "harness.hpp"

#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace bench::peers {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct Blas {
  Blas() { check(cublasCreate(&handle)); }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() { cublasDestroy(handle); }

  cublasHandle_t handle = nullptr;
};

inline void finish() { check(cudaStreamSynchronize(nullptr)); }

template <class T> T* raw(thrust::device_vector<T>& vector) {
  return thrust::raw_pointer_cast(vector.data());
}

template <class T> thrust::device_vector<T> randomVector(std::size_t count, std::uint64_t seed = 0) {
  thrust::device_vector<T> vector(count);
  thrust::tabulate(vector.begin(), vector.end(), Random<T>{seed});
  return vector;
}

template <class T> Digest digestOf(const thrust::device_vector<T>& vector) {
  return sample(vector.size(), [&](std::size_t i) { return summary(static_cast<T>(vector[i])); });
}

template <class T> std::shared_ptr<T> pinned() {
  T* value = nullptr;
  check(cudaMallocHost(&value, sizeof(T)));
  return {value, cudaFreeHost};
}

/// Times `algorithm(storage, bytes)`, one of CUB's with temporary storage.
template <class Algorithm> void measureCub(Timer& timer, Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  thrust::device_vector<std::uint8_t> storage(bytes);
  timer.measure([&] {
    check(algorithm(raw(storage), bytes));
    finish();
  });
}

struct Twice {
  template <class T> __host__ __device__ T operator()(T value) const { return static_cast<T>(value + value); }
};

template <class T> Digest cubMap(Timer& timer, std::size_t count) {
  // CUB keeps the tile size that it picks in its first call, and picks a slow one for a short input.
  const std::size_t longCount = std::max<std::size_t>(count, 1 << 16);
  auto x = randomVector<T>(longCount);
  thrust::device_vector<T> out(longCount);
  const auto transform = [&](std::size_t elements) {
    check(cub::DeviceTransform::Transform(raw(x), raw(out), static_cast<std::int64_t>(elements), Twice{}));
    finish();
  };
  transform(longCount);
  timer.measure([&] { transform(count); });
  out.resize(count);
  return digestOf(out);
}

template <class T> Digest cubReduce(Timer& timer, std::size_t count) {
  auto x = randomVector<T>(count);
  const std::shared_ptr<T> sum = pinned<T>();
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, raw(x), sum.get(), static_cast<int>(count));
  });
  return {summary(*sum)};
}

template <class T> Digest cubScan(Timer& timer, std::size_t count) {
  auto x = randomVector<T>(count);
  thrust::device_vector<T> out(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, raw(x), raw(out), static_cast<int>(count));
  });
  return digestOf(out);
}

}  // namespace bench::peers
