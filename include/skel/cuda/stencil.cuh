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
  Divisor blocksAcross;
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
    const bool isWhole = col_ + cols <= stencil_.cols && begin < p_.count && last < p_.count;
    if (!isWhole || row_ < rowRadius || row_ + rows + rowRadius > stencil_.rows) return runEach(begin);

    gather();
    SKEL_UNROLL(rows)
    for (int r = 0; r < rows; ++r) {
      Packet<Out, cols, true> results;
      SKEL_UNROLL(cols)
      for (int c = 0; c < cols; ++c) compute(r, c, results.values + c);
      Out* const target = p_.out + begin + r * stencil_.cols;
      if (p_.aligned) {
        storeWide(target, results);
      } else {
        SKEL_UNROLL(cols)
        for (int c = 0; c < cols; ++c) target[c] = results.values[c];
      }
    }
  }

 private:
  SKEL_DEVICE static void storeWide(Out* target, const Packet<Out, cols, true>& results) {
    if constexpr (sizeof results == widestAccess) {
      Bytes<widestAccess, widestAccess> bits;
      results.store(&bits);
      storeFourWords(target, bits.words);
    } else {
      results.store(target);
    }
  }

  /// At the top, the bottom and ragged ends, each window finds its neighbours by itself.
  SKEL_DEVICE void runEach(std::uint64_t begin) const {
    SKEL_UNROLL(1)
    for (int k = 0; k < rows * cols; ++k) {
      const std::uint64_t at = begin + k / cols * stencil_.cols + k % cols;
      if (col_ + k % cols >= stencil_.cols || at >= p_.count) continue;
      const std::uint64_t index = p_.first + at;
      Out result;
      Body::element(p_.elements.context(), &index, &result);
      p_.out[at] = result;
    }
  }

  SKEL_DEVICE void gather() {
    constexpr int height = rows + 2 * rowRadius;
    const In* const top = stencil_.elements + (row_ - rowRadius) * stencil_.cols;
    if (p_.aligned) {
      SKEL_UNROLL(height)
      for (int r = 0; r < height; ++r) {
        Packet<In, cols, true> packet;
        packet.load(top + r * stencil_.cols + col_);
        SKEL_UNROLL(cols)
        for (int c = 0; c < cols; ++c) values_[r * pitch + colRadius + c] = packet.values[c];
      }
    } else {
      SKEL_UNROLL(height * cols)
      for (int k = 0; k < height * cols; ++k)
        values_[k / cols * pitch + colRadius + k % cols] = top[k / cols * stencil_.cols + col_ + k % cols];
    }

    SKEL_UNROLL(2 * colRadius + 1)
    for (int side = 0; side < 2 * colRadius; ++side) {
      const int c = side < colRadius ? side : cols + side;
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
  const std::int64_t down =
      std::int64_t{p.blocksAcross.quotient(blockIndex())} * (stencilThreads >> p.acrossShift) +
      (threadIndex() >> p.acrossShift);
  const std::int64_t across = (std::int64_t{p.blocksAcross.remainder(blockIndex())} << p.acrossShift) +
                              threadIndex() % (1U << p.acrossShift);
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
    if (stencil.rowRadius != Body::rowRadius || stencil.colRadius != Body::colRadius ||
        stencil.cols < Types::cols)
      return false;
    StencilParameter<Body> p{.elements = Elements<Body>(step),
                             .out = static_cast<typename Types::Out*>(step.operands[1]),
                             .first = step.first,
                             .count = step.count};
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
    p.blocksAcross = Divisor(blocksAcross);
    launch(queue, stencilKernel<Body>, p, {.blocks = blocks, .warps = stencilThreads / warpLanes});
    return true;
  }
}

}  // namespace skel::detail::gpu
