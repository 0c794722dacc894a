// A heavy map over two-dimensional indices. A warp takes a patch of 8 x 4 cells, whose loops end at more
// similar times than those of a run in one row, and each thread knows its cell without a division.
#pragma once

#include <skel/cuda/elements.cuh>
#include <skel/cuda/launch.cuh>
#include <skel/detail/givens.hpp>

namespace skel::detail::gpu {

template <class Body> struct PatchesParameter {
  Elements<Body> elements;
  std::uint64_t count;
  std::uint64_t cols;
  std::uint64_t firstRow;
  /// The cells of the first row that come before the step.
  std::uint64_t skipped;
  Divisor blocksAcross;
};

/// A block's warps lie side by side, and each takes patches below one another.
struct PatchTuning {
  static constexpr unsigned cols = 8;
  static constexpr unsigned rows = warpLanes / cols;
  static constexpr unsigned warps = 4;
  static constexpr unsigned rounds = 2;
  static constexpr unsigned blockCols = warps * cols;
  static constexpr unsigned blockRows = rounds * rows;
};

template <class Body>
SKEL_KERNEL(PatchTuning::warps)
void patchesKernel(SKEL_PARAMETER(PatchesParameter<Body>) p) {
  using Tuning = PatchTuning;
  const std::uint64_t row =
      std::uint64_t{p.blocksAcross.quotient(blockIndex())} * Tuning::blockRows + laneIndex() / Tuning::cols;
  Cell cell{p.firstRow + row, std::uint64_t{p.blocksAcross.remainder(blockIndex())} * Tuning::blockCols +
                                  (warpIndex() * Tuning::cols + laneIndex() % Tuning::cols)};
  if (cell.col >= p.cols) return;
  Context context = p.elements.context();
  context.cell = &cell;
  std::uint64_t i = row * p.cols + cell.col - p.skipped;
  SKEL_UNROLL(1)
  for (unsigned round = 0; round < Tuning::rounds; ++round) {
    if (i < p.count) p.elements.runOne(context, i);
    cell.row += Tuning::rows;
    i += Tuning::rows * p.cols;
  }
}

/// False, with nothing queued, where patches would leave many threads or multiprocessors idle.
template <class Body> bool launchPatches(const Step& step, GpuQueue& queue) {
  using Tuning = PatchTuning;
  const std::uint64_t cols = static_cast<const detail::Grid*>(step.given)->cols;
  const std::uint64_t rows = divideUp(step.first % cols + step.count, cols);
  const std::uint64_t across = divideUp(cols, Tuning::blockCols);
  const std::uint64_t blocks = across * divideUp(rows, Tuning::blockRows);
  constexpr std::uint64_t blocksToBalance = 32;
  if (lesser(rows, cols) < 64 || blocks < blocksToBalance * queue.multiprocessors() || blocks > 1U << 30)
    return false;
  PatchesParameter<Body> p{Elements<Body>(step), step.count,        cols,
                           step.first / cols,    step.first % cols, Divisor(across)};
  launch(queue, patchesKernel<Body>, p, {.blocks = blocks, .warps = Tuning::warps});
  return true;
}

}  // namespace skel::detail::gpu
