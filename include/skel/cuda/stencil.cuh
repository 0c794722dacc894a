// Pattern::stencil for radii of up to two. Each thread gathers the neighbourhood of a few rows of a packet of
// results in registers, and the window points there. Other stencils run as a map.
//
// The Body also has `Neighbour`, the input's type; `isGrid` and `edge`; and `rowRadius` and `colRadius`,
// which skelc expects the call to have.
#pragma once

#include <skel/cuda/elements.cuh>
#include <skel/cuda/launch.cuh>
#include <skel/cuda/tuning.cuh>
#include <skel/detail/givens.hpp>

namespace skel::detail::gpu {

template <class Body, class Operands = typename Body::Operands> struct StencilTypes;
template <class Body, class Result> struct StencilTypes<Body, TypeList<Index, Write<Result>>> {
  using In = typename Body::Neighbour;
  using Out = Result;
  static constexpr std::size_t largest = greater(sizeof(In), sizeof(Out));
  static constexpr bool fits = Body::traits.unrolls && largest <= 8 &&
                               accessWidth(sizeof(In)) == sizeof(In) &&
                               accessWidth(sizeof(Out)) == sizeof(Out);
  static constexpr unsigned cols = fitting(largest, widestAccess, 8);
  static constexpr unsigned rows = !Body::isGrid ? 1 : largest >= 4 ? 2 : 4;
};

template <class Body> struct StencilParameter {
  Elements<Body> elements;
  typename StencilTypes<Body>::Out* out;
  std::uint64_t first;
  std::uint64_t count;
  /// The rectangle that holds the step's results.
  std::int64_t firstRow;
  std::int64_t endRow;
  std::int64_t firstCol;
  std::int64_t endCol;
  unsigned blocksAcross;
  /// A block is 2^acrossShift threads wide.
  unsigned acrossShift;
  /// Every row starts on a whole packet.
  bool aligned;
};

template <class Body> class Patch {
  using Types = StencilTypes<Body>;
  using In = typename Types::In;
  using Out = typename Types::Out;
  static constexpr int rowRadius = Body::rowRadius;
  static constexpr int colRadius = Body::colRadius;
  static constexpr int rows = Types::rows;
  static constexpr int cols = Types::cols;
  static constexpr int pitch = cols + 2 * colRadius;

 public:
  SKEL_DEVICE Patch(const StencilParameter<Body>& p, std::int64_t row, std::int64_t col)
      : p_(p),
        stencil_(*reinterpret_cast<const Stencil<In>*>(p.elements.context().image)),
        row_(row),
        col_(col) {}

  SKEL_DEVICE void run() {
    const std::uint64_t begin = row_ * stencil_.cols + col_ - p_.first;
    const std::uint64_t last = begin + (rows - 1) * stencil_.cols + cols - 1;
    const bool isWhole = p_.aligned && col_ + cols <= stencil_.cols && begin < p_.count && last < p_.count;
    // With a smaller radius than ours, the farthest neighbours may not be on this device.
    const bool isFull = stencil_.rowRadius == rowRadius && stencil_.colRadius == colRadius;
    if (isWhole && isFull && row_ >= rowRadius && row_ + rows + rowRadius <= stencil_.rows) {
      gatherRows();
    } else {
      gatherEach();
    }

    SKEL_UNROLL(rows)
    for (int r = 0; r < rows; ++r) {
      const std::uint64_t at = begin + r * stencil_.cols;
      Packet<Out, cols, true> results;
      SKEL_UNROLL(cols)
      for (int c = 0; c < cols; ++c) {
        if (isWhole || isWanted(r, c)) compute(r, c, results.values + c);
      }
      if (isWhole) {
        results.store(p_.out + at);
        continue;
      }
      SKEL_UNROLL(cols)
      for (int c = 0; c < cols; ++c) {
        if (isWanted(r, c)) p_.out[at + c] = results.values[c];
      }
    }
  }

 private:
  [[nodiscard]] SKEL_DEVICE bool isWanted(int r, int c) const {
    return col_ + c < stencil_.cols && (row_ + r) * stencil_.cols + col_ + c - p_.first < p_.count;
  }

  [[nodiscard]] SKEL_DEVICE In neighbour(const In* row, std::int64_t col) const {
    const std::int64_t inside = onGrid(col, stencil_.cols, Body::edge);
    return Body::edge == Edge::pad && inside < 0 ? *reinterpret_cast<const In*>(stencil_.padding)
                                                 : row[inside];
  }

  SKEL_DEVICE void gatherRows() {
    const bool isInside = col_ >= colRadius && col_ + cols + colRadius <= stencil_.cols;
    SKEL_UNROLL(rows + 2 * rowRadius)
    for (int r = 0; r < rows + 2 * rowRadius; ++r) {
      const In* const source = stencil_.elements + (row_ + r - rowRadius) * stencil_.cols;
      In* const target = values_ + r * pitch + colRadius;
      Packet<In, cols, true> packet;
      packet.load(source + col_);
      SKEL_UNROLL(cols)
      for (int c = 0; c < cols; ++c) target[c] = packet.values[c];
      SKEL_UNROLL(greater(colRadius, 1))
      for (int d = 0; d < colRadius; ++d) {
        target[-1 - d] = isInside ? source[col_ - 1 - d] : neighbour(source, col_ - 1 - d);
        target[cols + d] = isInside ? source[col_ + cols + d] : neighbour(source, col_ + cols + d);
      }
    }
  }

  SKEL_DEVICE void gatherEach() {
    SKEL_UNROLL(rows + 2 * rowRadius)
    for (int r = 0; r < rows + 2 * rowRadius; ++r) {
      const std::int64_t row = row_ + r - rowRadius;
      const bool isHeld = row >= p_.firstRow - stencil_.rowRadius && row < p_.endRow + stencil_.rowRadius;
      const std::int64_t inside = onGrid(row, stencil_.rows, Body::edge);
      SKEL_UNROLL(pitch)
      for (int c = 0; c < pitch; ++c) {
        const std::int64_t col = col_ + c - colRadius;
        const bool isRead = isHeld && inside >= 0 && col >= p_.firstCol - stencil_.colRadius &&
                            col < p_.endCol + stencil_.colRadius;
        values_[r * pitch + c] = isRead ? neighbour(stencil_.elements + inside * stencil_.cols, col)
                                        : *reinterpret_cast<const In*>(stencil_.padding);
      }
    }
  }

  SKEL_DEVICE void compute(int r, int c, Out* result) const {
    Stencil<In> gathered = stencil_;
    gathered.gathered = values_ + (r + rowRadius) * pitch + c + colRadius;
    gathered.gatheredStride = pitch;
    gathered.row = row_ + r;
    gathered.col = col_ + c;
    Context context = p_.elements.context();
    context.given = &gathered;
    const std::uint64_t unused = 0;
    Body::element(context, &unused, result);
  }

  const StencilParameter<Body>& p_;
  const Stencil<In>& stencil_;
  std::int64_t row_;
  std::int64_t col_;
  In values_[(rows + 2 * rowRadius) * pitch];
};

inline constexpr unsigned stencilThreads = 256;

template <class Body>
SKEL_KERNEL(stencilThreads / warpLanes)
void stencilKernel(SKEL_PARAMETER(StencilParameter<Body>) p) {
  using Types = StencilTypes<Body>;
  const std::int64_t down = std::int64_t{blockIndex() / p.blocksAcross} * (stencilThreads >> p.acrossShift) +
                            (threadIndex() >> p.acrossShift);
  const std::int64_t across =
      (std::int64_t{blockIndex() % p.blocksAcross} << p.acrossShift) + threadIndex() % (1U << p.acrossShift);
  const std::int64_t row = p.firstRow + down * Types::rows;
  const std::int64_t col = p.firstCol + across * Types::cols;
  if (row < p.endRow && col < p.endCol) Patch<Body>(p, row, col).run();
}

/// False, with nothing queued, for a stencil that is better run as a map.
template <class Body> bool launchStencil(const Step& step, GpuQueue& queue) {
  using Types = StencilTypes<Body>;
  if constexpr (!Types::fits || greater(Body::rowRadius, Body::colRadius) > 2) {
    return false;
  } else {
    const auto& stencil = *static_cast<const Stencil<typename Types::In>*>(step.given);
    if (stencil.rowRadius > Body::rowRadius || stencil.colRadius > Body::colRadius ||
        stencil.cols < Types::cols)
      return false;
    StencilParameter<Body> p{Elements<Body>(step), static_cast<typename Types::Out*>(step.operands[1]),
                             step.first, step.count};
    const auto first = static_cast<std::int64_t>(step.first);
    const auto end = static_cast<std::int64_t>(step.first + step.count);
    p.firstRow = first / stencil.cols;
    p.endRow = (end - 1) / stencil.cols + 1;
    p.firstCol = Body::isGrid ? 0 : first;
    p.endCol = Body::isGrid ? stencil.cols : end;
    p.aligned = (!Body::isGrid || stencil.cols % Types::cols == 0) && first % Types::cols == 0 &&
                isAligned(stencil.elements, Types::cols * sizeof(typename Types::In)) &&
                isAligned(p.out, Types::cols * sizeof(typename Types::Out));

    const std::uint64_t across = divideUp(p.endCol - p.firstCol, Types::cols);
    p.acrossShift = lesser(shiftFor(across), Body::isGrid ? 6U : shiftFor(stencilThreads));
    const std::uint64_t blocksAcross = divideUp(across, 1U << p.acrossShift);
    const std::uint64_t blocks =
        blocksAcross * divideUp(p.endRow - p.firstRow, Types::rows * (stencilThreads >> p.acrossShift));
    if (blocks > std::uint64_t{1} << 30) return false;
    p.blocksAcross = static_cast<unsigned>(blocksAcross);
    launch(queue, stencilKernel<Body>, p, {.blocks = blocks, .warps = stencilThreads / warpLanes});
    return true;
  }
}

}  // namespace skel::detail::gpu
