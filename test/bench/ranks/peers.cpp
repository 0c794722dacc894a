// The same work in hand-written MPI, one thread to a rank. Like the product's, its arrays get large pages.
// lint package: mpi-c
// lint flags: -DOMPI_SKIP_MPICXX
#include "work.hpp"

#include <mpi.h>
#include <sys/mman.h>

#include <cstdlib>
#include <memory>

namespace bench {
namespace {

int rank = 0;
int ranks = 0;

using Floats = std::unique_ptr<float[], decltype(&std::free)>;

/// Elements of a random sequence, from `first` on.
Floats randomFloats(std::size_t count, std::uint64_t seed, std::size_t first = 0) {
  constexpr std::size_t page = std::size_t{2} << 20U;
  const std::size_t bytes = (count * sizeof(float) / page + 1) * page;
  Floats floats(static_cast<float*>(std::aligned_alloc(page, bytes)), std::free);
  madvise(floats.get(), bytes, MADV_HUGEPAGE);
  for (std::size_t i = 0; i < count; ++i) floats[i] = Random<float>{seed}(first + i);
  return floats;
}

void reportSum(const char* work, double seconds, double own) {
  double sum = 0;
  MPI_Reduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) report(work, seconds, sum);
}

void dot() {
  const std::size_t count = dotCount / ranks;
  const Floats x = randomFloats(count, 0, rank * count);
  const Floats y = randomFloats(count, 1, rank * count);
  double sum = 0;
  const double seconds = secondsOf(dotRuns, [&] {
    // Short runs keep a float sum exact enough, and four of them hide the additions' latency.
    constexpr std::size_t run = 4096;
    double own = 0;
    for (std::size_t first = 0; first < count; first += 4 * run) {
      const float* const p = &x[first];
      const float* const q = &y[first];
      float a = 0;
      float b = 0;
      float c = 0;
      float d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
      for (std::size_t i = 0; i < run; ++i) {
        a += p[i] * q[i];
        b += p[run + i] * q[run + i];
        c += p[2 * run + i] * q[2 * run + i];
        d += p[3 * run + i] * q[3 * run + i];
      }
      own += a + b + c + d;
    }
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
  if (rank == 0) report("dot", seconds, sum);
}

void heat() {
  constexpr std::size_t side = heatSide;
  const std::size_t rows = side / ranks;
  // With a row of halo above and below.
  Floats grid = randomFloats((rows + 2) * side, 0, rank * rows * side - side);
  Floats next = randomFloats((rows + 2) * side, 0);
  const int above = rank == 0 ? MPI_PROC_NULL : rank - 1;
  const int below = rank + 1 == ranks ? MPI_PROC_NULL : rank + 1;
  const auto shift = [&](std::size_t sent, int to, std::size_t received, int from) {
    MPI_Sendrecv(&grid[sent * side], side, MPI_FLOAT, to, 0, &grid[received * side], side, MPI_FLOAT, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  const auto step = [&] {
    shift(1, above, rows + 1, below);
    shift(rows, below, 0, above);
    for (std::size_t row = 1; row <= rows; ++row) {
      const float* const here = &grid[row * side];
      const float* const up = row == 1 && above == MPI_PROC_NULL ? here : here - side;
      const float* const down = row == rows && below == MPI_PROC_NULL ? here : here + side;
      float* const out = &next[row * side];
      out[0] = diffuse(up[0], down[0], here[0], here[1]);
#pragma omp simd
      for (std::size_t col = 1; col < side - 1; ++col)
        out[col] = diffuse(up[col], down[col], here[col - 1], here[col + 1]);
      out[side - 1] = diffuse(up[side - 1], down[side - 1], here[side - 2], here[side - 1]);
    }
    grid.swap(next);
  };
  const double seconds = secondsOf(heatRuns, [&] {
    for (int done = 0; done < heatSteps; ++done) step();
    MPI_Barrier(MPI_COMM_WORLD);
  });
  reportSum("heat", seconds, rank == ranks / 2 ? grid[side + 5] : 0);
  const int neighbours = (above != MPI_PROC_NULL ? 1 : 0) + (below != MPI_PROC_NULL ? 1 : 0);
  reportSum("halo-bytes", 0, static_cast<double>(neighbours * side * sizeof(float)));
}

void osem() {
  const std::size_t block = voxels / ranks;
  const Floats image = randomFloats(voxels, 0);
  const Floats correction = randomFloats(voxels, 0);
  const Floats merged = randomFloats(block, 0);
  const double seconds = secondsOf(osemRuns, [&] {
    std::fill_n(correction.get(), voxels, 0.F);
    for (std::size_t event = osemEvents * rank / ranks; event < osemEvents * (rank + 1) / ranks; ++event) {
      float expected = 0;
      traceEvent(event, [&](int voxel) { expected += image[voxel]; });
      traceEvent(event, [&](int voxel) { correction[voxel] += 1 / expected; });
    }
    MPI_Reduce_scatter_block(correction.get(), merged.get(), static_cast<int>(block), MPI_FLOAT, MPI_SUM,
                             MPI_COMM_WORLD);
  });
  double own = 0;
  for (std::size_t voxel = 0; voxel < block; ++voxel) own += merged[voxel];
  reportSum("OSEM", seconds, own);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &bench::rank);
  MPI_Comm_size(MPI_COMM_WORLD, &bench::ranks);
  bench::dot();
  bench::heat();
  bench::osem();
  MPI_Finalize();
}
