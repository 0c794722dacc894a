// What the peers of every family need. They get what the product gives itself: a stream of their own, memory
// that is allocated beforehand, and a reduction's result in pinned memory that the host polls.
#pragma once

#include "data.hpp"
#include "harness.hpp"

#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tabulate.h>
#include <thrust/zip_function.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace bench::peers {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

/// The default stream is slower, as it orders each launch with other streams.
inline cudaStream_t stream() {
  static const cudaStream_t own = [] {
    cudaStream_t made = nullptr;
    check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
  }();
  return own;
}

struct Blas {
  Blas() {
    check(cublasCreate(&handle));
    check(cublasSetStream(handle, stream()));
  }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() { cublasDestroy(handle); }

  cublasHandle_t handle = nullptr;
};

inline void finish() {
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream()));
}

template <class T> T* raw(thrust::device_vector<T>& vector) {
  return thrust::raw_pointer_cast(vector.data());
}

template <class Element> auto tabulated(std::size_t count, Element element) {
  thrust::device_vector<decltype(element(count))> vector(count);
  thrust::tabulate(vector.begin(), vector.end(), element);
  return vector;
}

template <class T> thrust::device_vector<T> randomVector(std::size_t count, std::uint64_t seed = 0) {
  return tabulated(count, Random<T>{seed});
}

template <class T> Digest digestOf(const thrust::device_vector<T>& vector) {
  return sample(vector.size(), [&](std::size_t i) { return summary(static_cast<T>(vector[i])); });
}

template <class T> std::shared_ptr<T> pinned() {
  T* value = nullptr;
  check(cudaMallocHost(&value, sizeof(T)));
  return {value, cudaFreeHost};
}

template <class T> void clear(thrust::device_vector<T>& vector) {
  check(cudaMemsetAsync(raw(vector), 0, vector.size() * sizeof(T), stream()));
}

/// `algorithm(storage, bytes)`, one of CUB's, as a function that already has its temporary storage.
template <class Algorithm> std::function<void()> withStorage(Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  const auto storage = std::make_shared<thrust::device_vector<std::uint8_t>>(bytes);
  return [=]() mutable { check(algorithm(raw(*storage), bytes)); };
}

template <class Algorithm> void measureCub(Timer& timer, Algorithm algorithm) {
  const auto launch = withStorage(algorithm);
  timer.measure([&] {
    launch();
    finish();
  });
}

/// Waits for a kernel's write to pinned memory, which shows microseconds before the driver reports its end.
template <class HasArrived> void poll(HasArrived hasArrived) {
  constexpr unsigned pollsPerQuery = 1U << 16U;
  for (unsigned polls = 1; !hasArrived(); ++polls) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (polls % pollsPerQuery == 0 && cudaStreamQuery(stream()) != cudaErrorNotReady) return finish();
  }
}

/// Times `launch` until `result`, which it writes in pinned memory, has the bytes that a first run gave it.
template <class T> void measurePolling(Timer& timer, T& result, const std::function<void()>& launch) {
  launch();
  finish();
  const T expected = result;
  timer.measure([&] {
    auto* const bytes = reinterpret_cast<std::byte*>(&result);
    std::transform(bytes, bytes + sizeof(T), bytes, std::bit_not<>{});
    launch();
    poll([&] { return std::memcmp(&result, &expected, sizeof(T)) == 0; });
  });
  finish();
}

/// An iterator over `function(inputs[i]...)`.
template <class F, class... T> auto zipped(F function, T*... inputs) {
  return thrust::make_transform_iterator(thrust::make_zip_iterator(inputs...),
                                         thrust::make_zip_function(function));
}

template <class Input, class T> std::function<void()> cubSum(Input input, std::size_t count, T* sum) {
  return withStorage([=](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, input, sum, static_cast<int>(count), stream());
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
    check(cub::DeviceTransform::Transform(raw(x), raw(out), static_cast<std::int64_t>(elements), Twice{},
                                          stream()));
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
  measurePolling(timer, *sum, cubSum(raw(x), count, sum.get()));
  return {summary(*sum)};
}

template <class T> Digest cubScan(Timer& timer, std::size_t count) {
  auto x = randomVector<T>(count);
  thrust::device_vector<T> out(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, raw(x), raw(out), static_cast<int>(count), stream());
  });
  return digestOf(out);
}

}  // namespace bench::peers
