#include "plan/footprint.hpp"

#include "formulas/evaluation.hpp"
#include "plan/operands.hpp"

namespace skel::detail {

Footprint footprintOf(const Binding& binding, Range block) {
  const Extent& extent = binding.extent;
  const std::size_t count = binding.count;
  Footprint footprint;
  const auto add = [&](std::size_t begin, std::size_t end) {
    footprint.touched.add(intersection({begin, end}, {0, count}));
  };
  if (extent.kind == Extent::Kind::whole) {
    add(0, count);
  } else {
    const std::size_t begin = block.begin / extent.divisor * extent.factor;
    const std::size_t end = divideRoundingUp(block.end, extent.divisor) * extent.factor;
    if (extent.kind == Extent::Kind::scaled) {
      add(begin - std::min(begin, extent.halo), end + extent.halo);
    } else {
      if (extent.halo > begin) add(count - std::min(count, extent.halo - begin), count);
      if (end + extent.halo > count) add(0, end + extent.halo - count);
    }
  }
  if (writes(binding.elements.access)) footprint.written = footprint.touched;
  return footprint;
}

IntervalSet withMargin(const Call& call, Range block) {
  const Margin& margin = call.margin;
  const auto part = [&](Extent::Kind kind) {
    const Extent extent{kind, margin.unit, margin.unit, margin.count};
    return footprintOf({.elements = {}, .count = call.count, .extent = extent}, block).touched;
  };
  IntervalSet elements = part(Extent::Kind::scaled);
  if (margin.wraps) elements.add(part(Extent::Kind::wrapped));
  return elements;
}

void closeShortGaps(Footprint& footprint, std::size_t elementSize) {
  for (IntervalSet* const set : {&footprint.touched, &footprint.written}) {
    IntervalSet closed;
    for (const Range range : set->ranges()) {
      const std::size_t end = closed.span().end;
      const bool isNear = !closed.empty() && (range.begin - end) * elementSize < formulas::leastGapBytes;
      closed.add({isNear ? end : range.begin, range.end});
    }
    *set = std::move(closed);
  }
}

}  // namespace skel::detail
