// The host kernel of several steps of a stencil. It copies a box of the grid, with the cells that it depends
// on, to a buffer in the cache. Each step then makes a smaller box in the other buffer, and the last the
// results.
#pragma once

#include <skel/detail/contract/slabs.hpp>
#include <skel/detail/patterns/stencil/host_kernel.hpp>
#include <skel/detail/patterns/steps/boxes.hpp>
#include <skel/detail/patterns/steps/descriptor.hpp>
#include <skel/detail/storage/host_bytes.hpp>

#include <algorithm>

namespace skel::detail::cpu {

template <class Body> class StepsKernel {
  using T = typename Body::Neighbour;
  static constexpr unsigned rank = Body::window.rank;
  static constexpr unsigned outermost = rank - 1;
  static constexpr Edge edge = Body::window.edge;
  /// A box's rows start on a whole vector of this many cells.
  static constexpr std::int64_t grain = 32 % sizeof(T) == 0 ? 32 / sizeof(T) : 1;

  /// It may pass the edges, and is not wrapped.
  struct Box {
    PerAxis begin = {};
    PerAxis end = {1, 1, 1, 1};
  };

 public:
  StepsKernel(const Step& step, const RepeatedStencil<T>& repeated)
      : step_(step), stencil_(repeated.stencil), steps_(repeated.steps) {}

  void run() {
    Box all{.end = extents_};
    std::int64_t unit = 1;
    for (unsigned axis = 0; axis < outermost; ++axis) unit *= extents_[axis];
    all.begin[outermost] = first() / unit;
    all.end[outermost] = (end() - 1) / unit + 1;
    PerAxis lengths = extents_;
    lengths[outermost] = all.end[outermost] - all.begin[outermost];
    lengths = boxFor(rank, lengths, radii_, steps_, sizeof(T));
    lengths[0] = inWholeGrains(lengths[0]);

    std::int64_t cells = 1;
    for (unsigned axis = 0; axis < rank; ++axis) {
      pitches_[axis] = cells;
      cells *= lengths[axis] + 2 * marginOn(axis);
    }
    const HostBytes buffers(2 * cells * sizeof(T), alignof(T));
    // Cells that are not needed may be read, and must not be slow to compute with.
    if constexpr (Body::window.isHarmless) std::memset(buffers.get(), 0, 2 * cells * sizeof(T));
    from_ = reinterpret_cast<T*>(buffers.get());
    to_ = from_ + cells;
    Box box{.begin = all.begin};
    do {
      for (unsigned axis = 0; axis < rank; ++axis)
        box.end[axis] = std::min(box.begin[axis] + lengths[axis], all.end[axis]);
      runBox(box);
    } while (moveOn(box.begin, all, lengths, 0));
  }

 private:
  [[nodiscard]] std::int64_t first() const { return static_cast<std::int64_t>(step_.first); }
  [[nodiscard]] std::int64_t end() const { return static_cast<std::int64_t>(step_.first + step_.count); }

  static std::int64_t inWholeGrains(std::int64_t cells) { return (cells + grain - 1) / grain * grain; }

  /// The room in a buffer on each side of a box.
  [[nodiscard]] std::int64_t marginOn(unsigned axis) const {
    return axis == 0 ? inWholeGrains((steps_ - 1) * radii_[0]) + inWholeGrains(radii_[0])
                     : steps_ * radii_[axis];
  }

  /// Counts through a box on the axes from `axis` on. False at its end.
  static bool moveOn(PerAxis& at, const Box& box, const PerAxis& strides, unsigned axis) {
    for (; axis < rank; ++axis) {
      at[axis] += strides[axis];
      if (at[axis] < box.end[axis]) return true;
      at[axis] = box.begin[axis];
    }
    return false;
  }

  /// Calls `visit(at, real, count)` for each run of cells that lie side by side both in the box and in the
  /// grid.
  template <class Visit> [[gnu::always_inline]] void forEachRun(Box box, Visit visit) const {
    for (unsigned axis = 0; axis < rank && edge != Edge::wrap; ++axis) {
      box.begin[axis] = std::max<std::int64_t>(box.begin[axis], 0);
      box.end[axis] = std::min(box.end[axis], extents_[axis]);
    }
    PerAxis at = box.begin;
    do {
      for (at[0] = box.begin[0]; at[0] < box.end[0];) {
        const PerAxis real = edge == Edge::wrap ? ontoGrid(at, edge) : at;
        const std::int64_t count = std::min(box.end[0] - at[0], extents_[0] - real[0]);
        visit(at, real, count);
        at[0] += count;
      }
    } while (moveOn(at, box, {1, 1, 1, 1}, 1));
  }

  [[nodiscard]] PerAxis ontoGrid(PerAxis at, Edge how) const {
    for (unsigned axis = 0; axis < rank; ++axis) at[axis] = onGrid(at[axis], extents_[axis], how);
    return at;
  }

  [[nodiscard]] std::int64_t placeOf(const PerAxis& at) const {
    std::int64_t place = 0;
    for (unsigned axis = 0; axis < rank; ++axis) place += (at[axis] - corner_[axis]) * pitches_[axis];
    return place;
  }

  [[nodiscard]] Box grown(Box box, std::int64_t steps) const {
    for (unsigned axis = 0; axis < rank; ++axis) {
      box.begin[axis] -= steps * radii_[axis];
      box.end[axis] += steps * radii_[axis];
    }
    return box;
  }

  void runBox(const Box& results) {
    Elements<Body> elements(step_);
    for (unsigned axis = 0; axis < rank; ++axis) corner_[axis] = results.begin[axis] - marginOn(axis);
    gather(grown(results, steps_));
    for (std::int64_t left = steps_; left > 0; --left) {
      if constexpr (edge != Edge::wrap) passEdges(grown(results, left));
      Box box = grown(results, left - 1);
      if constexpr (Body::window.isHarmless) {
        // A few cells more cost less than rows that start within a vector.
        const std::int64_t margin = inWholeGrains((left - 1) * radii_[0]);
        box.begin[0] = results.begin[0] - margin;
        box.end[0] = results.end[0] + margin;
      }
      forEachRun(box, [&](const PerAxis& at, const PerAxis& real, std::int64_t count) __attribute__((
                          always_inline)) { compute(elements, placeOf(at), real, count, left == 1); });
      std::swap(from_, to_);
    }
  }

  [[gnu::noinline]] void gather(const Box& box) {
    forEachRun(box, [&](const PerAxis& at, const PerAxis& /*real*/, std::int64_t count) {
      std::memcpy(from_ + placeOf(at), stencil_.template find<edge, rank>(at[1], at[0], at[2], at[3]),
                  count * sizeof(T));
    });
  }

  /// Fills the cells of a box that lie beyond the edges, as far as windows reach.
  [[gnu::noinline]] void passEdges(Box box) {
    bool isInside = true;
    for (unsigned axis = 0; axis < rank; ++axis) {
      isInside &= box.begin[axis] >= 0 && box.end[axis] <= extents_[axis];
      box.begin[axis] = std::max(box.begin[axis], -radii_[axis]);
      box.end[axis] = std::min(box.end[axis], extents_[axis] + radii_[axis]);
    }
    if (isInside) return;
    PerAxis at = box.begin;
    at[0] = 0;
    do {
      const PerAxis real = ontoGrid(at, Edge::nearest);
      const std::int64_t row = placeOf(at);
      const std::int64_t nearestRow = placeOf(real);
      const auto fill = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t col = begin; col < end; ++col) {
          store(from_, row + col,
                edge == Edge::pad ? load<T>(stencil_.padding, 0)
                                  : load<T>(from_, nearestRow + onGrid(col, extents_[0], edge)));
        }
      };
      if (real != at) {
        fill(box.begin[0], box.end[0]);
      } else {
        fill(box.begin[0], 0);
        fill(extents_[0], box.end[0]);
      }
    } while (moveOn(at, box, {1, 1, 1, 1}, 1));
  }

  [[gnu::always_inline]] void compute(Elements<Body>& elements, std::int64_t place, PerAxis real,
                                      std::int64_t count, bool isLast) const {
    std::int64_t index = 0;
    for (unsigned axis = rank; axis-- > 0;) index = index * extents_[axis] + real[axis];
    T* target = to_ + place;
    if (isLast) {
      // A step may start and end within a row or plane.
      const std::int64_t skipped = std::max<std::int64_t>(first() - index, 0);
      count = std::min(count, end() - index) - skipped;
      if (count <= 0) return;
      index += skipped;
      place += skipped;
      real[0] += skipped;
      target = static_cast<T*>(step_.operands[1]) + (index - first());
    }
    elements.aim(index, target);
    const Cell start{std::uint64_t(real[1]), std::uint64_t(real[0]), std::uint64_t(real[2]),
                     std::uint64_t(real[3])};
    elements.runEach(0, count,
                     [start, centre = from_ + place, pitches = pitches_](Context& context, std::size_t k)
                         __attribute__((always_inline)) {
                           context.hasCell = context.isGathered = context.hasPlanes = true;
                           context.cell = start;
                           context.cell.col += k;
                           context.centre = centre + k;
                           context.pitch = pitches[1];
                           context.planePitch = pitches[2];
                           context.volumePitch = pitches[3];
                         });
  }

  const Step& step_;
  Stencil<T> stencil_;
  std::int64_t steps_;
  PerAxis extents_ = extentsOf(stencil_);
  PerAxis radii_ = radiiOf(stencil_);
  /// The buffers' first cell, and the distances between their neighbours.
  PerAxis corner_ = {};
  PerAxis pitches_ = {};
  T* from_ = nullptr;
  T* to_ = nullptr;
};

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Steps /*pattern*/, const Step& step) {
  if constexpr (mayRunAhead(Body::traits)) {
    const auto repeated = cpu::load<RepeatedStencil<typename Body::Neighbour>>(step.argBlock, 0);
    if (repeated.steps > 1) return cpu::StepsKernel<Body>(step, repeated).run();
  }
  cpu::stencil<Body>(step);
}

}  // namespace skel::detail::patterns
