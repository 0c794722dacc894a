// The host kernel of Pattern::stencil. Along a row, windows point straight at their neighbours, which leaves
// a loop with no division and no test for an edge. The Body also has `Neighbour`, the input's type, and the
// radii that skelc expects.
#pragma once

#include <skel/cpu/map.hpp>

namespace skel::detail::cpu {

/// Copies `width` neighbours from each row within the radius of `corner.row`, which may lie beyond the edge.
template <class In>
[[gnu::noinline]] void gatherRows(const Stencil<In>& stencil, Cell corner, std::size_t width, In* target) {
  for (std::int64_t offset = -stencil.rowRadius; offset <= stencil.rowRadius; ++offset, target += width) {
    const std::int64_t wanted = static_cast<std::int64_t>(corner.row) + offset;
    const std::int64_t row = onGrid(wanted, stencil.rows, stencil.edge);
    if (row < 0) {
      for (std::size_t k = 0; k < width; ++k) store(target, k, load<In>(stencil.padding, 0));
    } else {
      const In* const source =
          stencil.edge == Edge::wrap && row != wanted ? stencil.farSide : stencil.elements;
      std::memcpy(target, source + (row * stencil.cols + corner.col), width * sizeof(In));
    }
  }
}

template <class Body> class StencilKernel {
  using In = typename Body::Neighbour;

 public:
  explicit StencilKernel(const Step& step)
      : step_(step), stencil_(load<Stencil<In>>(step.image, 0)), elements_(step) {}

  void run() const {
    const std::size_t cols = stencil_.cols;
    const std::size_t margin = lesser(stencil_.colRadius, cols);
    forEachRow(step_, cols, [&](Cell start, std::size_t i, std::size_t count) {
      const std::size_t end = start.col + count;
      const std::size_t left = lesser(greater(start.col, margin), end);
      const std::size_t right = greater(left, lesser(end, cols - margin));
      runEach(i, left - start.col);
      if (left != right) runBetweenSides({start.row, left}, i + (left - start.col), right - left);
      runEach(i + (right - start.col), end - right);
    });
  }

 private:
  static constexpr std::size_t gatherCapacity = 8192 / sizeof(In);

  void runBetweenSides(Cell start, std::size_t i, std::size_t count) const {
    const auto row = static_cast<std::int64_t>(start.row);
    if (row >= stencil_.rowRadius && row < stencil_.rows - stencil_.rowRadius)
      return runGathered(start, i, count, stencil_.elements + (step_.first + i), stencil_.cols);
    if constexpr (gatherCapacity != 0) {
      const std::size_t margin = stencil_.colRadius;
      const std::size_t widest = gatherCapacity / (2 * lesser(stencil_.rowRadius, gatherCapacity) + 1);
      In gathered[gatherCapacity];
      while (widest > 4 * margin && count != 0) {
        const std::size_t part = lesser(count, widest - 2 * margin);
        const std::size_t width = part + 2 * margin;
        gatherRows(stencil_, {start.row, start.col - margin}, width, gathered);
        runGathered(start, i, part, gathered + stencil_.rowRadius * width + margin, width);
        start.col += part;
        i += part;
        count -= part;
      }
    }
    runEach(i, count);
  }

  /// `centre` is the first window's own element, and its rows are `stride` apart.
  [[gnu::noinline, gnu::flatten]] void runGathered(Cell start, std::size_t first, std::size_t count,
                                                   const In* centre, std::int64_t stride) const {
    const Elements<Body> elements(step_);
    Stencil<In> given = stencil_;
    given.gatheredStride = stride;
    given.row = start.row;
    Context context = elements.context();
    context.given = &given;
    // Knowing that no window's centre is null, the compiler drops the other way to its neighbours.
    if (centre == nullptr) __builtin_unreachable();
    forEachIndependent<(Body::rowRadius <= 1 && Body::colRadius <= 1)>(0, count, [&](std::size_t k) {
      given.gathered = centre + k;
      given.col = start.col + k;
      if (given.gathered == nullptr) __builtin_unreachable();
      elements.runIn(context, first + k);
    });
  }

  /// Each window finds its neighbours by itself.
  [[gnu::noinline]] void runEach(std::size_t first, std::size_t count) const {
    for (std::size_t i = first; i < first + count; ++i) elements_.run(i);
  }

  const Step& step_;
  Stencil<In> stencil_;
  Elements<Body> elements_;
};

template <class Body> void stencil(const Step& step) {
  // A second copy of a long function would cost compile time and save little.
  if constexpr (Body::traits.unrolls) {
    StencilKernel<Body>(step).run();
  } else {
    map<Body>(step);
  }
}

}  // namespace skel::detail::cpu
