#include "grids.hpp"
#include "peers.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_select.cuh>

namespace bench::peers {
namespace {

constexpr int side = imageSide;

/// Reads each neighbour from memory, as a first kernel would.
template <class T> struct Around {
  const T* image;
  int row;
  int col;
  __host__ __device__ T operator()(int dRow, int dCol) const {
    const int r = row + dRow;
    const int c = col + dCol;
    return r < 0 || c < 0 || r >= side || c >= side ? T{} : image[std::size_t(r) * side + c];
  }
};

template <class T> __global__ void plainStencil(const T* in, T* out) {
  const Around<T> around{in, int(blockIdx.y * blockDim.y + threadIdx.y),
                         int(blockIdx.x * blockDim.x + threadIdx.x)};
  if constexpr (std::is_same_v<T, float>) {
    out[std::size_t(around.row) * side + around.col] = jacobi(around);
  } else {
    out[std::size_t(around.row) * side + around.col] = sobel(around);
  }
}

/// With `IsCopy`, times a copy of the image, and runs the kernel only to check the result.
template <class T, bool IsCopy> Digest stencil(Timer& timer, std::size_t count) {
  auto in = randomVector<T>(count);
  thrust::device_vector<T> out(count);
  const auto run = [&] { plainStencil<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(raw(in), raw(out)); };
  timer.measure([&] {
    IsCopy ? check(cudaMemcpyAsync(raw(out), raw(in), count * sizeof(T), cudaMemcpyDeviceToDevice)) : run();
    finish();
  });
  run();
  return digestOf(out);
}

Digest sgemm(Timer& timer, std::size_t count) {
  auto a = randomVector<float>(count);
  auto b = randomVector<float>(count, 1);
  thrust::device_vector<float> c(count);
  const Blas blas;
  const float one = 1;
  const float zero = 0;
  constexpr int n = productSide;
  timer.measure([&] {
    check(cublasSgemm(blas.handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, raw(b), n, raw(a), n, &zero,
                      raw(c), n));
    finish();
  });
  return digestOf(c);
}

template <bool IsUniform> Digest histogram(Timer& timer, std::size_t count) {
  auto bytes = IsUniform ? randomVector<std::uint8_t>(count) : thrust::device_vector<std::uint8_t>(count, 7);
  thrust::device_vector<unsigned> counts(bins);
  measureCub(timer, [&](void* storage, std::size_t& size) {
    return cub::DeviceHistogram::HistogramEven(storage, size, raw(bytes), raw(counts), int{bins} + 1, 0,
                                               int{bins}, int(count));
  });
  return {counts.begin(), counts.end()};
}

struct BelowHalf {
  __device__ bool operator()(float x) const { return x < 0.5F; }
};

Digest select(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  thrust::device_vector<float> out(count);
  const std::shared_ptr<int> kept = pinned<int>();
  measureCub(timer, [&](void* storage, std::size_t& size) {
    return cub::DeviceSelect::If(storage, size, raw(x), raw(out), kept.get(), int(count), BelowHalf{});
  });
  out.resize(*kept);
  return digestOf(out);
}

const Peer all[] = {
    {"Jacobi step", "a device copy", stencil<float, true>},
    {"Sobel", "a plain kernel", stencil<std::uint8_t, false>},
    {"allPairs product", "cuBLAS", sgemm},
    {"histogram, uniform", "CUB", histogram<true>},
    {"histogram, one bin", "CUB", histogram<false>},
    {"filter, half kept", "CUB", select},
};

}  // namespace
}  // namespace bench::peers
