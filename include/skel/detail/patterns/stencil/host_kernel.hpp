// The host kernel of stencil. Along a row, windows point straight at their neighbours, which leaves
// a loop with no division and no test for an edge.
#pragma once

#include <skel/detail/patterns/map/host_kernel.hpp>
#include <skel/detail/patterns/stencil/descriptor.hpp>

namespace skel::detail::cpu {

/// Copies `width` neighbours from each row within the radius of `row`. Any of them may lie beyond the edges.
template <Edge How, int Rank, class In>
[[gnu::noinline]] void gatherRows(const Stencil<In>& stencil, std::int64_t row, std::int64_t col,
                                  std::int64_t width, In* target) {
  for (std::int64_t r = row - stencil.rowRadius; r <= row + stencil.rowRadius; ++r, target += width) {
    const bool isPadding = How == Edge::pad && (r < 0 || r >= stencil.rows);
    for (std::int64_t k = 0, run = 1; k < width; k += run) {
      const bool isInside = !isPadding && col + k >= 0 && col + k < stencil.cols;
      run = isInside ? lesser(width - k, stencil.cols - col - k) : 1;
      const In* const source = stencil.template find<How, Rank>(r, col + k);
      run == 1 ? store(target, k, load<In>(source, 0))
               : void(std::memcpy(target + k, source, run * sizeof(In)));
    }
  }
}

template <class Body> class StencilKernel {
  using In = typename Body::Neighbour;
  static constexpr int rank = Body::window.rank;

 public:
  explicit StencilKernel(const Step& step) : step_(step), stencil_(load<Stencil<In>>(step.argBlock, 0)) {}

  void run() {
    const Elements<Body> elements(step_);
    const std::size_t cols = stencil_.cols;
    const std::size_t margin = lesser(stencil_.colRadius, cols);
    forEachRow<rank>(step_, stencil_.grid(), [&](Cell cell, std::size_t i, std::size_t count) {
      const bool isEdgeRow = !stencil_.template isInnerRow<rank>(cell);
      for (const std::size_t end = cell.col + count; cell.col < end;) {
        const bool isAtSide = cell.col < margin || cell.col >= cols - margin;
        const std::size_t stop = isEdgeRow           ? end
                                 : cell.col < margin ? margin
                                 : isAtSide          ? cols
                                                     : cols - margin;
        const std::size_t done =
            runFrom(elements, cell, i, lesser(stop, end) - cell.col, isEdgeRow || isAtSide);
        cell.col += done;
        i += done;
      }
    });
  }

 private:
  static constexpr std::size_t gatherCapacity = greater(32768 / sizeof(In), 1);

  /// Runs some of the `count` elements from `i` on, and returns how many.
  std::size_t runFrom(const Elements<Body>& elements, Cell start, std::size_t i, std::size_t count,
                      bool isAtEdge) {
    const In* centre = stencil_.elements + (step_.first + i);
    std::int64_t pitch = stencil_.cols;
    if (isAtEdge) {
      const std::size_t margin = stencil_.colRadius;
      const std::size_t widest = gatherCapacity / (2 * lesser(stencil_.rowRadius, gatherCapacity) + 1);
      // Gathering does not pay for one window, or for a wide or deep one.
      if (rank > 2 || count == 1 || widest <= 3 * margin) {
        Context context = elements.context();
        context.hasCell = true;
        context.cell = start;
        elements.runIn(context, i);
        return 1;
      }
      count = lesser(count, widest - 2 * margin);
      pitch = count + 2 * margin;
      gatherRows<Body::window.edge, rank>(stencil_, start.row, start.col - margin, pitch, gathered_);
      centre = gathered_ + stencil_.rowRadius * pitch + margin;
    }
    elements.runEach(i, count, [=](Context& context, std::size_t k) __attribute__((always_inline)) {
      context.hasCell = context.isGathered = true;
      context.cell = start;
      context.cell.col += k;
      context.centre = centre + k;
      context.pitch = pitch;
    });
    return count;
  }

  const Step& step_;
  Stencil<In> stencil_;
  In gathered_[gatherCapacity];
};

template <class Body> void stencil(const Step& step) {
  // A second copy of a long function would cost compile time and save little.
  if constexpr ((Body::traits.unrolls || hasLockstep<Body>) && !isFallback<Body>) {
    StencilKernel<Body>(step).run();
  } else {
    map<Body>(step);
  }
}

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Stencil /*pattern*/, const Step& step) { cpu::stencil<Body>(step); }

}  // namespace skel::detail::patterns
