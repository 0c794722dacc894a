// Pattern::rows. Up to 32 lanes make each subtree, from a packet each, and a thread works on several subtrees
// at once to have enough loads in flight.
#pragma once

#include <skel/cuda/launch.cuh>
#include <skel/cuda/partial.cuh>
#include <skel/cuda/tuning.cuh>
#include <skel/detail/givens.hpp>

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

/// One lane's part of one subtree.
template <class Body> class RowPart {
  using Tuning = RowsTuning<Body>;
  using Out = typename Tuning::Out;
  static constexpr unsigned elements = Tuning::elements;

 public:
  /// `rest` of the subtree's elements lie at or after `source`.
  SKEL_DEVICE void load(const typename Tuning::In* source, unsigned rest, bool aligned) {
    rest_ = rest;
    if (aligned && rest >= elements) return inputs_.load(source);
    SKEL_UNROLL(elements)
    for (unsigned e = 0; e < elements; ++e) {
      if (e < rest) copyValue(inputs_.values + e, source + e);
    }
  }

  /// Gives the first of each `lanes` lanes their subtree. The whole warp calls it.
  SKEL_DEVICE void reduce(const Operator<Body>& op, unsigned lanes, Partial<Out>& total) const {
    if (rest_ != 0) reduceOwn<elements>(op, 0, total);
    SKEL_UNROLL(Body::traits.heavyCombine ? 1 : 5)
    for (unsigned span = 1; span < warpLanes; span *= 2) {
      if (span >= lanes) break;
      Partial<Out> right;
      right.shuffle(total, laneIndex() + span);
      if ((laneIndex() & (2 * span - 1)) == 0 && span * elements < rest_) op.join(total, total, right);
    }
  }

  [[nodiscard]] SKEL_DEVICE bool isPresent() const { return rest_ != 0; }

 private:
  template <unsigned Size>
  SKEL_DEVICE void reduceOwn(const Operator<Body>& op, unsigned first, Partial<Out>& total) const {
    if constexpr (Size == 1) {
      Body::element(op.context, inputs_.values + first, &total.value);
    } else {
      reduceOwn<Size / 2>(op, first, total);
      if (first + Size / 2 >= rest_) return;
      Partial<Out> right;
      reduceOwn<Size / 2>(op, first + Size / 2, right);
      op.join(total, total, right);
    }
  }

  typename Tuning::Inputs inputs_;
  unsigned rest_;
};

template <class Body>
SKEL_KERNEL(RowsTuning<Body>::warps)
void rowsKernel(SKEL_PARAMETER(RowsParameter<Body>) p) {
  using Tuning = RowsTuning<Body>;
  const Operator<Body> op{p.elements.context()};
  const auto& axis = *reinterpret_cast<const Axis<typename Tuning::In>*>(op.context.image);
  const unsigned lanes = 1U << p.laneShift;
  const unsigned offset = (laneIndex() & (lanes - 1)) * Tuning::elements;
  const unsigned perRound = warpLanes >> p.laneShift;
  const std::uint64_t warp = std::uint64_t{blockIndex()} * Tuning::warps + warpIndex();
  const std::uint64_t own = warp * perRound * Tuning::rounds + (laneIndex() >> p.laneShift);

  std::uint64_t row = axis.groups == 1 ? p.first + own : (p.first + own) / axis.groups;
  std::uint64_t skipped = (p.first + own - row * axis.groups) * Tuning::subtree;
  RowPart<Body> parts[Tuning::rounds];
  SKEL_UNROLL(Tuning::rounds)
  for (unsigned round = 0; round < Tuning::rounds; ++round) {
    const auto size = static_cast<unsigned>(lesser<std::uint64_t>(axis.length - skipped, Tuning::subtree));
    const bool isPresent = own + std::uint64_t{round} * perRound < p.count && offset < size;
    parts[round].load(axis.elements + row * axis.length + skipped + offset, isPresent ? size - offset : 0,
                      p.aligned);
    skipped += Tuning::subtree;
    if (skipped >= axis.length) {
      skipped = 0;
      row += perRound;
    }
  }
  SKEL_UNROLL(Tuning::rounds)
  for (unsigned round = 0; round < Tuning::rounds; ++round) {
    Partial<typename Tuning::Out> total;
    parts[round].reduce(op, lanes, total);
    if (offset == 0 && parts[round].isPresent())
      copyValue(p.out + own + std::size_t{round} * perRound, &total.value);
  }
}

template <class Body> void launchRows(const Step& step, GpuQueue& queue) {
  using Tuning = RowsTuning<Body>;
  const auto& axis = *static_cast<const Axis<typename Tuning::In>*>(step.given);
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
