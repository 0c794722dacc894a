// The neighbours of a few results of a stencil, gathered in a thread's registers, where the windows then
// point.
//
// The Body also has `Neighbour`, the input's type; `isGrid` and `edge`; and `rowRadius` and `colRadius`,
// which skelc expects the call to have.
#pragma once

#include <skel/cuda/memory.cuh>
#include <skel/detail/givens.hpp>

namespace skel::detail::gpu {

template <class Body, class Operands = typename Body::Operands> struct StencilTypes;
template <class Body, class Result> struct StencilTypes<Body, TypeList<Index, Write<Result>>> {
  using In = typename Body::Neighbour;
  using Out = Result;
  static constexpr std::size_t largest = greater(sizeof(In), sizeof(Out));
  static constexpr bool fitsRegisters =
      Body::traits.unrolls && largest <= 8 && accessWidth(sizeof(In)) == sizeof(In) &&
      accessWidth(sizeof(Out)) == sizeof(Out) && greater(Body::rowRadius, Body::colRadius) <= 2;
};

/// For `Rows` x `Cols` results, none of them within the radius of the top or bottom.
template <class Body, int Rows, int Cols> class Neighbourhood {
  using In = typename StencilTypes<Body>::In;
  static constexpr int rowRadius = Body::rowRadius;
  static constexpr int colRadius = Body::colRadius;
  static constexpr int height = Rows + 2 * rowRadius;
  static constexpr int pitch = Cols + 2 * colRadius;

 public:
  /// `aligned` says that every row of results starts on a whole packet.
  SKEL_DEVICE Neighbourhood(const Context& context, std::int64_t row, std::int64_t col, bool aligned)
      : context_(context),
        stencil_(*reinterpret_cast<const Stencil<In>*>(context.image)),
        row_(row),
        col_(col) {
    const In* const top = stencil_.elements + (row - rowRadius) * stencil_.cols;
    gatherMiddle(top + col, aligned);
    gatherSides(top);
  }

  SKEL_DEVICE void compute(int r, int c, typename StencilTypes<Body>::Out* result) const {
    Stencil<In> gathered = stencil_;
    gathered.gathered = values_ + (r + rowRadius) * pitch + c + colRadius;
    gathered.gatheredStride = pitch;
    gathered.row = row_ + r;
    gathered.col = col_ + c;
    Context context = context_;
    context.given = &gathered;
    const std::uint64_t unused = 0;
    Body::element(context, &unused, result);
  }

 private:
  SKEL_DEVICE void gatherMiddle(const In* corner, bool aligned) {
    if (aligned) {
      SKEL_UNROLL(height)
      for (int r = 0; r < height; ++r) {
        Packet<In, Cols, true> packet;
        packet.load(corner + r * stencil_.cols);
        SKEL_UNROLL(Cols)
        for (int c = 0; c < Cols; ++c) values_[r * pitch + colRadius + c] = packet.values[c];
      }
    } else {
      SKEL_UNROLL(height * Cols)
      for (int k = 0; k < height * Cols; ++k)
        values_[k / Cols * pitch + colRadius + k % Cols] = corner[k / Cols * stencil_.cols + k % Cols];
    }
  }

  SKEL_DEVICE void gatherSides(const In* top) {
    SKEL_UNROLL(2 * colRadius + 1)
    for (int side = 0; side < 2 * colRadius; ++side) {
      const int c = side < colRadius ? side : Cols + side;
      const std::int64_t col = onGrid(col_ + c - colRadius, stencil_.cols, Body::edge);
      const bool isPadding = Body::edge == Edge::pad && col < 0;
      const bool passesEnd = !Body::isGrid && Body::edge == Edge::wrap && col != col_ + c - colRadius;
      SKEL_UNROLL(height)
      for (int r = 0; r < height; ++r) {
        values_[r * pitch + c] = isPadding ? *reinterpret_cast<const In*>(stencil_.padding)
                                           : (passesEnd ? stencil_.farSide : top)[r * stencil_.cols + col];
      }
    }
  }

  Context context_;
  const Stencil<In>& stencil_;
  std::int64_t row_;
  std::int64_t col_;
  In values_[height * pitch];
};

/// One result whose window finds its neighbours by itself. A call, as it is rare and its code is long.
template <class Body>
SKEL_DEVICE_CALL typename StencilTypes<Body>::Out computeAlone(const std::byte* image, std::uint32_t* failure,
                                                               std::uint64_t index) {
  typename StencilTypes<Body>::Out result;
  Body::element({image, failure}, &index, &result);
  return result;
}

/// Computes `Count` results from `index` on.
template <class Body, int Count>
SKEL_DEVICE void computeRun(const Context& context, std::uint64_t index,
                            typename StencilTypes<Body>::Out* results) {
  using In = typename StencilTypes<Body>::In;
  if constexpr (StencilTypes<Body>::fitsRegisters) {
    const auto& stencil = *reinterpret_cast<const Stencil<In>*>(context.image);
    const auto row =
        static_cast<std::int64_t>(Body::isGrid ? index / static_cast<std::uint64_t>(stencil.cols) : 0);
    const auto col = static_cast<std::int64_t>(index) - row * stencil.cols;
    if (Count > 1 && stencil.rowRadius == Body::rowRadius && stencil.colRadius == Body::colRadius &&
        col + Count <= stencil.cols && row >= Body::rowRadius && row + Body::rowRadius < stencil.rows) {
      const auto pitch = static_cast<std::uintptr_t>(Body::isGrid ? stencil.cols : 0) * sizeof(In);
      const bool aligned = (reinterpret_cast<std::uintptr_t>(stencil.elements + index) | pitch) %
                               Packet<In, Count, true>::width ==
                           0;
      const Neighbourhood<Body, 1, Count> around(context, row, col, aligned);
      SKEL_UNROLL(Count)
      for (int c = 0; c < Count; ++c) around.compute(0, c, results + c);
    } else {
      SKEL_UNROLL(Count)
      for (int c = 0; c < Count; ++c)
        results[c] = computeAlone<Body>(context.image, context.failure, index + c);
    }
  } else {
    static_assert(Count == 1);
    Body::element(context, &index, results);
  }
}

}  // namespace skel::detail::gpu
