#include "gathers.hpp"
#include "peers.cuh"

#include <thrust/inner_product.h>

namespace bench::peers {
namespace {

constexpr int side = pictureSide;
constexpr int tileSide = 64;
const dim3 tiles(side / tileSide, side / tileSide);

/// 32 x 16 threads move a tile.
__global__ void __launch_bounds__(512) transposeKernel(const float* in, float* out) {
  __shared__ float tile[tileSide][tileSide + 1];
  const int top = blockIdx.y * tileSide;
  const int left = blockIdx.x * tileSide;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  for (int r = 0; r < tileSide; r += 16)
    for (int c = 0; c < tileSide; c += 32) tile[r + y][c + x] = in[(top + r + y) * side + left + c + x];
  __syncthreads();
  for (int r = 0; r < tileSide; r += 16)
    for (int c = 0; c < tileSide; c += 32) out[(left + r + y) * side + top + c + x] = tile[c + x][r + y];
}

/// 16 x 16 threads make a tile from shared memory, 4 x 4 results each. Cols is a multiple of 4.
template <int Rows, int Cols>
__global__ void __launch_bounds__(256)
    convolveKernel(const float* in, float* out, Weights<Rows, Cols> weights) {
  constexpr int height = tileSide + 2 * Rows;
  constexpr int quads = (tileSide + 2 * Cols) / 4;
  __shared__ float4 tile[height][quads];
  const int top = blockIdx.y * tileSide;
  const int left = blockIdx.x * tileSide;
#pragma unroll
  for (int first = 0; first < height * quads; first += 256) {
    const int i = first + threadIdx.y * 16 + threadIdx.x;
    if (i >= height * quads) break;
    const float* const row = in + min(max(top - Rows + i / quads, 0), side - 1) * side;
    const int col = left - Cols + i % quads * 4;
    float4 v = *reinterpret_cast<const float4*>(row + min(max(col, 0), side - 4));
    if (col < 0) v = {v.x, v.x, v.x, v.x};
    if (col >= side) v = {v.w, v.w, v.w, v.w};
    tile[i / quads][i % quads] = v;
  }
  __syncthreads();
  float sums[4][4] = {};
#pragma unroll
  for (int r = 0; r < 4 + 2 * Rows; ++r) {
    float line[4 + 2 * Cols];
#pragma unroll
    for (int q = 0; q < 1 + Cols / 2; ++q) {
      const float4 v = tile[threadIdx.y * 4 + r][threadIdx.x + q];
      line[4 * q] = v.x, line[4 * q + 1] = v.y, line[4 * q + 2] = v.z, line[4 * q + 3] = v.w;
    }
#pragma unroll
    for (int y = 0; y < 4; ++y) {
      if (r < y || r - y > 2 * Rows) continue;
#pragma unroll
      for (int x = 0; x < 4; ++x) {
#pragma unroll
        for (int c = 0; c <= 2 * Cols; ++c)
          sums[y][x] += weights.values[(r - y) * (2 * Cols + 1) + c] * line[x + c];
      }
    }
  }
#pragma unroll
  for (int y = 0; y < 4; ++y) {
    *reinterpret_cast<float4*>(out + (top + threadIdx.y * 4 + y) * side + left + threadIdx.x * 4) = {
        sums[y][0], sums[y][1], sums[y][2], sums[y][3]};
  }
}

template <int Rows, int Cols> void convolve(const float* in, float* out) {
  static const Weights<Rows, Cols> weights;
  convolveKernel<<<tiles, dim3(16, 16), 0, stream()>>>(in, out, weights);
}

/// `launch(in, spare, out)` makes one picture from another.
template <class Launch> Contender onPicture(Launch launch) {
  return [=](Timer& timer, std::size_t count) {
    auto in = randomVector<float>(count);
    thrust::device_vector<float> spare(count);
    thrust::device_vector<float> out(count);
    timer.measure([&] {
      launch(raw(in), raw(spare), raw(out));
      finish();
    });
    return digestOf(out);
  };
}

void transpose(const float* in, float* /*spare*/, float* out) {
  transposeKernel<<<tiles, dim3(32, 16), 0, stream()>>>(in, out);
}
void convolution(const float* in, float* /*spare*/, float* out) { convolve<4, 4>(in, out); }
void blur(const float* in, float* spare, float* out) {
  convolve<0, 8>(in, spare);
  convolve<8, 0>(spare, out);
}

constexpr int columnDepth = 16;

/// A thread marches up a column, with three of its values in registers.
__global__ void __launch_bounds__(512)
    sevenPointsKernel(const double* __restrict__ u, double* __restrict__ v, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int bottom = blockIdx.z * columnDepth;
  const long plane = long{n} * n;
  const bool isAtSide = x == 0 || y == 0 || x == n - 1 || y == n - 1;
  u += bottom * plane + y * n + x;
  v += bottom * plane + y * n + x;
  double below = bottom > 0 ? u[-plane] : 0;
  double here = *u;
#pragma unroll 4
  for (int z = bottom; z < bottom + columnDepth; ++z, u += plane, v += plane) {
    const double above = z + 1 < n ? u[plane] : 0;
    *v = isAtSide || z == 0 || z == n - 1 ? here
                                          : 0.4 * here + 0.1 * (u[-1] + u[1] + u[-n] + u[n] + below + above);
    below = here;
    here = above;
  }
}

Digest sevenPoints(Timer& timer, std::size_t count) {
  constexpr int n = cubeSide;
  auto u = randomVector<double>(count);
  thrust::device_vector<double> v(count);
  timer.measure([&] {
    sevenPointsKernel<<<dim3(n / 64, n / 8, n / columnDepth), dim3(64, 8), 0, stream()>>>(raw(u), raw(v), n);
    finish();
  });
  return digestOf(v);
}

constexpr int posesOfThread = 4;
constexpr int dockingThreads = 64;

/// A contact is worked out once for several poses, and the tables lie in shared memory.
__global__ void __launch_bounds__(dockingThreads)
    dockingKernel(const Pose* poses, const Atom* protein, const Atom* ligand, const AtomKind* kinds,
                  float* scores) {
  __shared__ __align__(16) AtomKind ownKinds[kindCount];
  __shared__ __align__(16) Atom ownProtein[proteinSize];
  for (int i = threadIdx.x; i < kindCount; i += dockingThreads) ownKinds[i] = kinds[i];
  for (int i = threadIdx.x; i < proteinSize; i += dockingThreads) ownProtein[i] = protein[i];
  __syncthreads();
  const int first = blockIdx.x * dockingThreads * posesOfThread + threadIdx.x;
  Motion moves[posesOfThread];
  float sums[posesOfThread] = {};
#pragma unroll
  for (int k = 0; k < posesOfThread; ++k) moves[k] = Motion::of(poses[first + k * dockingThreads]);
#pragma unroll 1
  for (int i = 0; i < ligandSize; ++i) {
    const Atom atom = ligand[i];
    const AtomKind kind = ownKinds[atom.kind];
    Atom moved[posesOfThread];
    for (int k = 0; k < posesOfThread; ++k) moved[k] = moves[k](atom);
#pragma unroll 2
    for (int j = 0; j < proteinSize; ++j) {
      const Atom other = ownProtein[j];
      const Contact contact = Contact::of(kind, ownKinds[other.kind]);
      for (int k = 0; k < posesOfThread; ++k) sums[k] += contact.energy(moved[k], other);
    }
  }
  for (int k = 0; k < posesOfThread; ++k) scores[first + k * dockingThreads] = sums[k];
}

Digest docking(Timer& timer, std::size_t count) {
  auto protein = tabulated(proteinSize, proteinAtom);
  auto ligand = tabulated(ligandSize, ligandAtom);
  auto kinds = tabulated(kindCount, RandomKind{});
  auto poses = tabulated(count, RandomPose{});
  thrust::device_vector<float> scores(count);
  timer.measure([&] {
    dockingKernel<<<count / (dockingThreads * posesOfThread), dockingThreads, 0, stream()>>>(
        raw(poses), raw(protein), raw(ligand), raw(kinds), raw(scores));
    finish();
  });
  return {thrust::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0)};
}

const Peer all[] = {
    {"transpose", "hand-written CUDA", onPicture(transpose)},
    {"9 x 9 convolution", "hand-written CUDA", onPicture(convolution)},
    {"blur of radius 8, two passes", "hand-written CUDA", onPicture(blur)},
    {"3-D stencil by a flat index", "hand-written CUDA", sevenPoints},
    {"3-D stencil by mapOverlap", "hand-written CUDA", sevenPoints},
    {"3-D stencil as a loop", "hand-written CUDA", sevenPoints},
    {"docking", "hand-written CUDA", docking},
};

}  // namespace
}  // namespace bench::peers
