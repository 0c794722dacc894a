#include "grids.hpp"
#include "peers.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_select.cuh>

namespace bench::peers {
namespace {

constexpr int side = imageSide;

/// A thread's square of results, which it reads and writes a row at a time.
constexpr int patch = 8;
template <class T> struct alignas(patch * sizeof(T)) PatchRow {
  T cells[patch];
};

/// A window into a patch and its rim, which stay in registers.
template <class T> struct Around {
  const T (&cells)[patch + 2][patch + 2];
  int row;
  int col;
  __host__ __device__ T operator()(int dRow, int dCol) const { return cells[row + dRow + 1][col + dCol + 1]; }
};

template <class T> __global__ void stencilKernel(const T* __restrict__ in, T* __restrict__ out) {
  const int top = int(blockIdx.y * blockDim.y + threadIdx.y) * patch;
  const int left = int(blockIdx.x * blockDim.x + threadIdx.x) * patch;
  T cells[patch + 2][patch + 2] = {};
#pragma unroll
  for (int r = 0; r < patch + 2; ++r) {
    const int row = top + r - 1;
    if (row < 0 || row == side) continue;
    const T* const first = in + row * side + left;
    const PatchRow<T> middle = *reinterpret_cast<const PatchRow<T>*>(first);
#pragma unroll
    for (int c = 0; c < patch; ++c) cells[r][c + 1] = middle.cells[c];
    if (left != 0) cells[r][0] = first[-1];
    if (left + patch != side) cells[r][patch + 1] = first[patch];
  }
#pragma unroll
  for (int r = 0; r < patch; ++r) {
    PatchRow<T> results;
#pragma unroll
    for (int c = 0; c < patch; ++c) {
      if constexpr (std::is_same_v<T, float>) {
        results.cells[c] = jacobi(Around<T>{cells, r, c});
      } else {
        results.cells[c] = sobel(Around<T>{cells, r, c});
      }
    }
    *reinterpret_cast<PatchRow<T>*>(out + (top + r) * side + left) = results;
  }
}

/// With `IsCopy`, times a copy of the image, and runs the kernel only to check the result.
template <class T, bool IsCopy> Digest stencil(Timer& timer, std::size_t count) {
  auto in = randomVector<T>(count);
  thrust::device_vector<T> out(count);
  const auto run = [&] {
    const dim3 block(32, 4);
    stencilKernel<<<dim3(side / patch / block.x, side / patch / block.y), block, 0, stream()>>>(raw(in),
                                                                                                raw(out));
    finish();
  };
  const auto copy = [&] {
    check(cudaMemcpyAsync(raw(out), raw(in), count * sizeof(T), cudaMemcpyDeviceToDevice, stream()));
    finish();
  };
  timer.measure([&] { IsCopy ? copy() : run(); });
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
                                               int{bins}, int(count), stream());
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
    return cub::DeviceSelect::If(storage, size, raw(x), raw(out), kept.get(), int(count), BelowHalf{},
                                 stream());
  });
  out.resize(*kept);
  return digestOf(out);
}

const Peer all[] = {
    {"Jacobi step", "a device copy", stencil<float, true>},
    {"Sobel", "hand-written CUDA", stencil<std::uint8_t, false>},
    {"allPairs product", "cuBLAS", sgemm},
    {"histogram, uniform", "CUB", histogram<true>},
    {"histogram, one bin", "CUB", histogram<false>},
    {"filter, half kept", "CUB", select},
};

}  // namespace
}  // namespace bench::peers
