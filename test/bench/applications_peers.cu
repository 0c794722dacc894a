#include "applications.hpp"
#include "peers.cuh"

#include <thrust/reduce.h>

namespace bench::peers {
namespace {

constexpr unsigned threads = 256;

__device__ std::size_t threadNumber() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
unsigned blocksFor(std::size_t count) { return (count + threads - 1) / threads; }

template <class T, T (*Make)(std::size_t)> thrust::device_vector<T> tabulated(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = Make(i);
  return values;
}

template <class T> void clear(thrust::device_vector<T>& vector) {
  check(cudaMemsetAsync(raw(vector), 0, vector.size() * sizeof(T)));
}

__global__ void mandelbrotKernel(std::uint8_t* picture) {
  const unsigned col = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  picture[row * pictureWidth + col] = escapeTime(row, col);
}

Digest mandelbrot(Timer& timer, std::size_t count) {
  thrust::device_vector<std::uint8_t> picture(count);
  timer.measure([&] {
    mandelbrotKernel<<<dim3(pictureWidth / 16, pictureHeight / 16), dim3(16, 16)>>>(raw(picture));
    finish();
  });
  return {thrust::reduce(picture.begin(), picture.end(), 0.0)};
}

__global__ void nbodyKernel(const Body* bodies, Body* pulls, unsigned count) {
  __shared__ Body tile[threads];
  const Body own = bodies[threadNumber()];
  Body sum{};
  for (unsigned first = 0; first < count; first += threads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const Body& other : tile) attract(sum, own, other);
    __syncthreads();
  }
  pulls[threadNumber()] = sum;
}

Digest nbody(Timer& timer, std::size_t count) {
  auto bodies = tabulated<Body, bodyAt>(count);
  thrust::device_vector<Body> pulls(count);
  timer.measure([&] {
    nbodyKernel<<<blocksFor(count), threads>>>(raw(bodies), raw(pulls), count);
    finish();
  });
  return {Body(pulls.front()).x, Body(pulls.back()).z};
}

__global__ void osemKernel(const float* __restrict__ image, float* correction, std::size_t events) {
  const std::size_t event = threadNumber();
  if (event >= events) return;
  float expected = 0;
  traceEvent(event, [&](int voxel) { expected += image[voxel]; });
  traceEvent(event, [&](int voxel) { atomicAdd(correction + voxel, 1 / expected); });
}

Digest osem(Timer& timer, std::size_t count) {
  auto image = randomVector<float>(voxels);
  thrust::device_vector<float> correction(voxels);
  timer.measure([&] {
    clear(correction);
    osemKernel<<<blocksFor(count), threads>>>(raw(image), raw(correction), count);
    finish();
  });
  return digestOf(correction);
}

__global__ void edgeKernel(const MeshEdge* __restrict__ edges, const double* __restrict__ state,
                           double* residual) {
  const MeshEdge edge = edges[threadNumber()];
  const double flux = viscosity(state[edge.from], state[edge.to]);
  atomicAdd(residual + edge.from, flux);
  atomicAdd(residual + edge.to, -flux);
}

Digest edgeLoop(Timer& timer, std::size_t count) {
  auto edges = tabulated<MeshEdge, edgeAt>(3 * count);
  auto state = randomVector<double>(count);
  thrust::device_vector<double> residual(count);
  timer.measure([&] {
    clear(residual);
    edgeKernel<<<blocksFor(edges.size()), threads>>>(raw(edges), raw(state), raw(residual));
    finish();
  });
  return digestOf(residual);
}

const Peer all[] = {
    {"Mandelbrot", "hand-written CUDA", mandelbrot},
    {"N-body", "hand-written CUDA", nbody},
    {"OSEM", "hand-written CUDA", osem},
    {"edge loop", "hand-written CUDA", edgeLoop},
};

}  // namespace
}  // namespace bench::peers
