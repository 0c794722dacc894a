// How many steps of a stencil a GPU takes in one pass, and how its threads then share the grid. The kernel is
// built from this, a call plans its passes by it, and skelc reports it.
//
// Threads march along the outermost axis of a matrix or tensor. A slab is a thread's part of one row of the
// matrix, of one plane of the tensor, or of the whole of a vector.
#pragma once

#include <skel/detail/contract/body.hpp>

namespace skel::detail {

/// Whether nobody can tell that a function has also run for other blocks' cells, and steps have overtaken
/// each other.
constexpr bool mayRunAhead(const Traits& traits) { return !traits.mayFail && !traits.prints; }

struct Slabs {
  /// The most in one pass. If it is one, the other members mean nothing.
  int steps = 1;
  /// The function's reach along the march, and along a slab's rows and columns.
  int ahead = 0;
  int down = 0;
  int across = 0;
  /// The cells of a slab.
  int rows = 1;
  int cols = 1;
  /// A team's threads trade the borders of their slabs. It is a warp, or in three dimensions a block.
  int threadsDown = 1;
  int threadsAcross = 32;
  /// The time that a step's arithmetic takes, over that of a pass of one step.
  double arithmeticShare = 1;

  /// The cells on each side of a team's tile that `count` steps spoil, in whole slabs where that keeps
  /// accesses aligned.
  [[nodiscard]] SKEL_INLINE constexpr int spoiltRows(int count) const { return count * down; }
  [[nodiscard]] SKEL_INLINE constexpr int spoiltCols(int count) const {
    return (count * across + cols - 1) / cols * cols;
  }
  [[nodiscard]] SKEL_INLINE constexpr int keptRows(int count) const {
    return threadsDown * rows - 2 * spoiltRows(count);
  }
  [[nodiscard]] SKEL_INLINE constexpr int keptCols(int count) const {
    return threadsAcross * cols - 2 * spoiltCols(count);
  }
  /// The cells that a thread keeps for each step, from one slab to the next.
  [[nodiscard]] constexpr int heldCells(bool isStar) const {
    return 2 * ahead * (isStar ? rows * cols : (rows + 2 * down) * (cols + 2 * across));
  }
};

/// `size` is that of an element.
constexpr Slabs slabsFor(const Traits& traits, const WindowTraits& window, std::size_t size) {
  const WindowReach& reach = window.reach;
  if (!mayRunAhead(traits) || !traits.unrolls || !reach.isFixed || window.rank > 3 || size > 16) return {};
  const int words = static_cast<int>(size + 3) / 4;
  // A thread has 64 bytes of a vector, up to 32 of a matrix's row, and 16 of each of two rows of a tensor.
  Slabs slabs{.ahead = window.rank > 1 ? reach.along[window.rank - 1] : 0, .across = reach.along[0]};
  slabs.cols = (window.rank == 1 ? 16 : 4) / (words > 2 ? 4 : words);
  if (window.rank == 2 && words > 1) slabs.cols *= 2;
  if (window.rank == 3) {
    slabs.down = reach.along[1];
    slabs.rows = 2;
    slabs.threadsAcross = words == 1 ? 16 : 32;
    slabs.threadsDown = (reach.isStar ? 512 : 256) / slabs.threadsAcross;
  }
  if (slabs.across > slabs.cols || slabs.down > slabs.rows) return {};

  // Times are in instructions for each cell and step. A GPU runs about ten while it moves a byte.
  const double memory = 20.0 * static_cast<double>(size);
  const double function = window.cost > window.taps + 3 ? window.cost - window.taps - 2 : 1;
  const double trades =
      2.0 * words * (slabs.across * slabs.rows + 2 * slabs.down * slabs.cols) / (slabs.rows * slabs.cols);
  const double arithmetic = function + trades + (window.isHarmless ? 0 : 4);
  // A block of 512 threads has 128 registers for each, and the others have up to 255.
  const int spareRegisters = !reach.isStar ? 144 : window.rank == 3 ? 48 : words == 1 ? 96 : 144;
  const int mostSteps = window.rank == 1 ? 32 : 8;
  constexpr double mostInstructions = 4000;
  // The kernel of one step loads each neighbour of a tensor's cell from the cache.
  const double busy = function + (window.rank == 3 ? 4.0 * words * window.taps : 0);
  const double alone = memory > busy ? memory : busy;
  slabs.arithmeticShare = arithmetic / alone;
  // Several steps must promise to be clearly quicker.
  double best = 0.8 * alone;
  for (int steps = 2; steps <= mostSteps; ++steps) {
    const double copies = slabs.rows * slabs.cols * (window.rank == 1 ? 1 : steps * (2 * slabs.ahead + 1));
    if (steps * words * slabs.heldCells(reach.isStar) > spareRegisters || slabs.keptRows(steps) <= 0 ||
        slabs.keptCols(steps) <= 0 || copies * arithmetic > mostInstructions)
      break;
    const double waste = static_cast<double>(slabs.threadsDown * slabs.rows) / slabs.keptRows(steps) *
                         (slabs.threadsAcross * slabs.cols) / slabs.keptCols(steps);
    const double time = waste * (arithmetic + memory / steps);
    if (time >= best) continue;
    best = time;
    slabs.steps = steps;
  }
  return slabs;
}

}  // namespace skel::detail
