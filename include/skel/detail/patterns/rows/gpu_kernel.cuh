// The GPU kernel of rows. Up to 32 lanes make each subtree, from a packet each, and a thread works on several
// subtrees at once to have enough loads in flight.
#pragma once

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/cuda/launch.cuh>
#include <skel/detail/cuda/partial.cuh>
#include <skel/detail/cuda/tuning.cuh>
#include <skel/detail/patterns/rows/descriptor.hpp>

namespace skel::detail::gpu {

template <class Body, class Operands = typename Body::Operands> struct RowsTuning;
template <class Body, class T> struct RowsTuning<Body, TypeList<Read<T>>> {
  using In = T;
  using Out = typename Body::Accumulator;
  static constexpr unsigned elements = rowPacket<In, Out>;
  static constexpr unsigned subtree = rowSubtree<In, Out>;
  static constexpr unsigned rounds = Body::traits.heavyCombine ? 1 : fitting(elements * sizeof(In), 64, 4);
  static constexpr unsigned warps = 8;
  using Inputs = Packet<In, elements, (elements > 1)>;
};

template <class Body> struct RowsParameter {
  Elements<Body> elements;
  typename Body::Accumulator* out;
  std::uint64_t first;
  std::uint64_t count;
  /// 2^laneShift lanes share a subtree. Fewer than a warp only where it is a whole row.
  unsigned laneShift;
  /// Every row starts on a whole packet.
  bool aligned;
};

/// One lane's part of a subtree in each round. If `Whole`, every lane has a packet in every round, and they
/// are neighbours in memory.
template <class Body, bool Whole> class RowParts {
  using Tuning = RowsTuning<Body>;
  using Out = typename Tuning::Out;
  static constexpr unsigned elements = Tuning::elements;
  static constexpr unsigned rounds = Tuning::rounds;

 public:
  /// `own` is the step's subtree for the first round, which starts `skipped` elements into `row`.
  SKEL_DEVICE static void run(const RowsParameter<Body>& p, std::uint64_t own, std::uint64_t row,
                              std::uint64_t skipped) {
    const Operator<Body> op{p.elements.context()};
    const auto& axis = *reinterpret_cast<const Axis<typename Tuning::In>*>(op.context.argBlock);
    const unsigned lanes = 1U << p.laneShift;
    const unsigned offset = (laneIndex() & (lanes - 1)) * elements;
    const std::uint64_t perRound = warpLanes >> p.laneShift;

    RowParts parts;
    SKEL_UNROLL(rounds)
    for (unsigned round = 0; round < rounds; ++round) {
      const auto size = static_cast<unsigned>(lesser<std::uint64_t>(axis.length - skipped, Tuning::subtree));
      parts.rest_[round] = own + round * perRound < p.count && offset < size ? size - offset : 0;
      parts.load(round, axis.elements + row * axis.length + skipped + offset, p.aligned);
      skipped += Tuning::subtree;
      if (!Whole && skipped >= axis.length) {
        skipped = 0;
        row += perRound;
      }
    }
    parts.reduce(op, lanes);
    SKEL_UNROLL(rounds)
    for (unsigned round = 0; round < rounds; ++round) {
      if (offset == 0 && parts.has(round, 0))
        copyValue(p.out + own + round * perRound, &parts.totals_[round].value);
    }
  }

 private:
  [[nodiscard]] SKEL_DEVICE bool has(unsigned round, unsigned element) const {
    return Whole || element < rest_[round];
  }

  SKEL_DEVICE void load(unsigned round, const typename Tuning::In* source, bool aligned) {
    if ((Whole || aligned) && has(round, elements - 1)) return inputs_[round].load(source);
    SKEL_UNROLL(elements)
    for (unsigned e = 0; e < elements; ++e) {
      if (has(round, e)) copyValue(inputs_[round].values + e, source + e);
    }
  }

  /// Gives the first of each `lanes` lanes their subtrees.
  SKEL_DEVICE void reduce(const Operator<Body>& op, unsigned lanes) {
    SKEL_UNROLL(rounds)
    for (unsigned round = 0; round < rounds; ++round) {
      if (has(round, 0)) reduceOwn<elements>(op, round, 0, totals_[round]);
    }
    SKEL_UNROLL(1)
    for (unsigned span = 1; span < lanes; span *= 2) {
      SKEL_UNROLL(rounds)
      for (unsigned round = 0; round < rounds; ++round) {
        Partial<Out> right;
        right.shuffle(totals_[round], laneIndex() + span);
        if ((laneIndex() & (2 * span - 1)) == 0 && has(round, span * elements))
          op.join(totals_[round], totals_[round], right);
      }
    }
  }

  template <unsigned Size>
  SKEL_DEVICE void reduceOwn(const Operator<Body>& op, unsigned round, unsigned first,
                             Partial<Out>& total) const {
    if constexpr (Size == 1) {
      Body::element(op.context, inputs_[round].values + first, &total.value);
    } else {
      reduceOwn<Size / 2>(op, round, first, total);
      if (!has(round, first + Size / 2)) return;
      Partial<Out> right;
      reduceOwn<Size / 2>(op, round, first + Size / 2, right);
      op.join(total, total, right);
    }
  }

  typename Tuning::Inputs inputs_[rounds];
  /// How many of the subtree's elements lie in this lane or later ones.
  unsigned rest_[rounds];
  Partial<Out> totals_[rounds];
};

template <class Body>
SKEL_KERNEL(RowsTuning<Body>::warps)
void rowsKernel(SKEL_PARAMETER(RowsParameter<Body>) p) {
  using Tuning = RowsTuning<Body>;
  const auto& axis = *reinterpret_cast<const Axis<typename Tuning::In>*>(p.elements.context().argBlock);
  const unsigned perWarp = (warpLanes >> p.laneShift) * Tuning::rounds;
  const std::uint64_t begin = (std::uint64_t{blockIndex()} * Tuning::warps + warpIndex()) * perWarp;
  const std::uint64_t own = begin + (laneIndex() >> p.laneShift);
  const std::uint64_t row = axis.groups == 1 ? p.first + own : (p.first + own) / axis.groups;
  const std::uint64_t skipped = (p.first + own - row * axis.groups) * Tuning::subtree;
  if constexpr (!Body::traits.heavyCombine) {
    const bool hasNoGap = (axis.length & ((Tuning::elements << p.laneShift) - 1)) == 0 ||
                          skipped + std::uint64_t{Tuning::rounds} * Tuning::subtree <= axis.length;
    if (p.aligned && hasNoGap && begin + perWarp <= p.count)
      return RowParts<Body, true>::run(p, own, row, skipped);
  }
  RowParts<Body, false>::run(p, own, row, skipped);
}

template <class Body> void launchRows(const Step& step, GpuQueue& queue) {
  using Tuning = RowsTuning<Body>;
  const auto& axis = *static_cast<const Axis<typename Tuning::In>*>(step.uniform);
  RowsParameter<Body> p{
      .elements = Elements<Body>(step),
      .out = static_cast<typename Tuning::Out*>(step.operands[1]),
      .first = step.first,
      .count = step.count,
      .laneShift = shiftFor(lesser<std::uint64_t>(divideUp(axis.length, Tuning::elements), warpLanes)),
      .aligned = axis.length % Tuning::elements == 0 && isAligned(axis.elements, Tuning::Inputs::width)};
  const unsigned perBlock = Tuning::warps * Tuning::rounds * (warpLanes >> p.laneShift);
  launch(queue, rowsKernel<Body>, p, {.blocks = divideUp(step.count, perBlock), .warps = Tuning::warps});
}

}  // namespace skel::detail::gpu

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Rows /*pattern*/, const Step& step, GpuQueue& queue) {
  gpu::launchRows<Body>(step, queue);
}

}  // namespace skel::detail::patterns
