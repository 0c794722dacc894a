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

__global__ void mandelbrotKernel(std::uint8_t* picture) {
  const unsigned col = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  picture[row * pictureWidth + col] = escapeTime(row, col);
}

Digest mandelbrot(Timer& timer, std::size_t count) {
  thrust::device_vector<std::uint8_t> picture(count);
  timer.measure([&] {
    // A warp takes 8 × 4 pixels, whose escape times are more alike than those of a row.
    const dim3 block(8, 16);
    mandelbrotKernel<<<dim3(pictureWidth / block.x, pictureHeight / block.y), block, 0, stream()>>>(
        raw(picture));
    finish();
  });
  return {thrust::reduce(picture.begin(), picture.end(), 0.0)};
}

/// As CUDA programs usually have it, with an approximate reciprocal root in place of a root and a division.
__device__ void attractRoughly(Body& sum, const Body& own, const Body& other) {
  const float x = other.x - own.x;
  const float y = other.y - own.y;
  const float z = other.z - own.z;
  const float inverse = rsqrtf(0.01F + x * x + y * y + z * z);
  const float strength = other.mass * inverse * inverse * inverse;
  sum = {sum.x + x * strength, sum.y + y * strength, sum.z + z * strength, 0};
}

template <bool IsExact> __global__ void nbodyKernel(const Body* bodies, Body* pulls, unsigned count) {
  __shared__ Body tile[threads];
  const Body own = bodies[threadNumber()];
  Body sum{};
  for (unsigned first = 0; first < count; first += threads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const Body& other : tile) IsExact ? attract(sum, own, other) : attractRoughly(sum, own, other);
    __syncthreads();
  }
  pulls[threadNumber()] = sum;
}

template <bool IsExact> Digest nbody(Timer& timer, std::size_t count) {
  auto bodies = tabulated<Body, bodyAt>(count);
  thrust::device_vector<Body> pulls(count);
  timer.measure([&] {
    nbodyKernel<IsExact><<<blocksFor(count), threads, 0, stream()>>>(raw(bodies), raw(pulls), count);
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
    osemKernel<<<blocksFor(count), threads, 0, stream()>>>(raw(image), raw(correction), count);
    finish();
  });
  return digestOf(correction);
}

constexpr int edgesPerThread = 3;

/// Neighbouring edges that start at one node share an atomic sum.
__global__ void edgeKernel(const MeshEdge* __restrict__ edges, const double* __restrict__ state,
                           double* residual) {
  const MeshEdge* const own = edges + threadNumber() * edgesPerThread;
  double outflow = 0;
#pragma unroll
  for (int k = 0; k < edgesPerThread; ++k) {
    const MeshEdge edge = own[k];
    const double flux = viscosity(state[edge.from], state[edge.to]);
    atomicAdd(residual + edge.to, -flux);
    outflow += flux;
    if (k + 1 < edgesPerThread && own[k + 1].from == edge.from) continue;
    atomicAdd(residual + edge.from, outflow);
    outflow = 0;
  }
}

Digest edgeLoop(Timer& timer, std::size_t count) {
  auto edges = tabulated<MeshEdge, edgeAt>(3 * count);
  auto state = randomVector<double>(count);
  thrust::device_vector<double> residual(count);
  timer.measure([&] {
    clear(residual);
    edgeKernel<<<blocksFor(edges.size() / edgesPerThread), threads, 0, stream()>>>(raw(edges), raw(state),
                                                                                   raw(residual));
    finish();
  });
  return digestOf(residual);
}

const Peer all[] = {
    {"Mandelbrot", "hand-written CUDA", mandelbrot},
    {"N-body", "hand-written CUDA", nbody<true>},
    {"N-body, against rsqrtf", "hand-written CUDA", nbody<false>},
    {"OSEM", "hand-written CUDA", osem},
    {"edge loop", "hand-written CUDA", edgeLoop},
};

}  // namespace
}  // namespace bench::peers
