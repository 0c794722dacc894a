#include "formulas/values.hpp"

#include <utility>

namespace skel::detail::formulas {
namespace {

/// Beyond these, a sum is only kept as an interval. No product of two such numbers overflows a Wide.
constexpr Wide largestFactor = Wide{1} << 48;
constexpr Wide largestTerm = Wide{1} << 70;

bool isTame(const Affine& value) {
  return magnitude(value.base) <= largestTerm &&
         std::ranges::all_of(value.slopes, [](Wide slope) { return magnitude(slope) <= largestFactor; }) &&
         std::ranges::all_of(value.spreads, [](Spread spread) {
           return spread.stride <= largestFactor && spread.steps <= largestTerm &&
                  spread.stride * spread.steps <= largestTerm;
         });
}

}  // namespace

Wide commonDivisor(Wide a, Wide b) {
  while (b != 0) a = std::exchange(b, a % b);
  return magnitude(a);
}

Affine Affine::of(Interval values) {
  Affine all{.base = values.low, .limits = values};
  all.addSpread({1, values.high - values.low});
  return all;
}

void Affine::addSpread(Spread added) {
  if (added.steps <= 0 || added.stride == 0) return;
  for (Spread& spread : spreads) {
    if (spread.steps == 0 || spread.stride == added.stride) {
      spread = {added.stride, spread.steps + added.steps};
      return;
    }
    if (added.stride < spread.stride) std::swap(spread, added);
  }
  // There is no room for the coarsest, so the finest two become one.
  const Wide stride = commonDivisor(spreads[0].stride, spreads[1].stride);
  spreads = {{{stride,
               spreads[0].stride / stride * spreads[0].steps + spreads[1].stride / stride * spreads[1].steps},
              spreads[2],
              added}};
}

Interval Affine::rangeIn(const Box& box) const {
  Interval range{base, base};
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    range.low += slopes[axis] * (slopes[axis] < 0 ? box[axis].high : box[axis].low);
    range.high += slopes[axis] * (slopes[axis] < 0 ? box[axis].low : box[axis].high);
  }
  for (const Spread spread : spreads) range.high += spread.stride * spread.steps;
  return range;
}

Interval limitsOf(const Value& value) {
  Interval all;
  for (const Affine& each : value) all = all | each.limits;
  return all;
}

void Arithmetic::include(Value& value, Affine added) const {
  constexpr std::size_t mostAlternatives = 6;
  if (!isTame(added)) added = Affine::of(added.limits);
  added.limits = added.limits & added.rangeIn(box_);
  if (!added.hasSlope() && added.spreads[1].steps == 0 && !added.limits.empty()) {
    const Wide stride = std::max<Wide>(added.spreads[0].stride, 1);
    const Wide first = added.base + divideUp(added.limits.low - added.base, stride) * stride;
    const Wide steps = divideDown(added.limits.high - first, stride);
    added = {.base = first, .limits = {first, first + steps * stride}};
    added.addSpread({stride, steps});
  }
  if (added.limits.empty() || std::ranges::find(value, added) != value.end()) return;
  value.push_back(added);
  if (value.size() <= mostAlternatives) return;

  std::ranges::sort(value, {}, [](const Affine& each) { return each.limits.low; });
  const auto gapBefore = [&](std::size_t k) { return value[k].limits.low - value[k - 1].limits.high; };
  std::size_t closest = 1;
  for (std::size_t k = 2; k < value.size(); ++k) closest = gapBefore(k) < gapBefore(closest) ? k : closest;
  value[closest - 1] = Affine::of(value[closest - 1].limits | value[closest].limits);
  value.erase(value.begin() + static_cast<std::ptrdiff_t>(closest));
}

Value Arithmetic::within(const Value& value, Interval limits) const {
  Value inside;
  for (Affine each : value) {
    each.limits = each.limits & limits;
    include(inside, each);
  }
  return inside;
}

Value Arithmetic::wrapped(const Value& value, Interval period) const {
  const Wide length = period.high - period.low + 1;
  Value result;
  for (const Affine& each : value) {
    if ((each.limits & period) == each.limits) {
      include(result, each);
      continue;
    }
    const Wide firstTurn = divideDown(each.limits.low - period.low, length);
    const Wide lastTurn = divideDown(each.limits.high - period.low, length);
    constexpr Wide mostTurns = 3;
    if (lastTurn - firstTurn >= mostTurns) return {Affine::of(period)};
    for (Wide turn = firstTurn; turn <= lastTurn; ++turn) {
      Affine part = sum(each, Affine::of({-turn * length, -turn * length}));
      part.limits = part.limits & period;
      include(result, part);
    }
  }
  return result;
}

Affine Arithmetic::sum(Affine a, const Affine& b) {
  a.base += b.base;
  for (unsigned axis = 0; axis < highestRank; ++axis) a.slopes[axis] += b.slopes[axis];
  for (const Spread spread : b.spreads) a.addSpread(spread);
  a.limits = {a.limits.low + b.limits.low, a.limits.high + b.limits.high};
  return a;
}

Affine Arithmetic::product(const Affine& a, const Affine& b) {
  if (a.limits.isOne() && !b.limits.isOne()) return product(b, a);
  const auto [low, high] = std::minmax({a.limits.low * b.limits.low, a.limits.low * b.limits.high,
                                        a.limits.high * b.limits.low, a.limits.high * b.limits.high});
  const Wide factor = b.limits.low;
  if (!b.limits.isOne() || magnitude(factor) > largestFactor || !isTame(a)) return Affine::of({low, high});

  Affine scaled{.base = a.base * factor, .limits = {low, high}};
  for (unsigned axis = 0; axis < highestRank; ++axis) scaled.slopes[axis] = a.slopes[axis] * factor;
  for (const Spread spread : a.spreads) {
    scaled.addSpread({spread.stride * magnitude(factor), spread.steps});
    if (factor < 0) scaled.base += spread.stride * spread.steps * factor;
  }
  return scaled;
}

Affine Arithmetic::quotient(Affine a, Interval divisors) {
  a.limits = {divideDown(a.limits.low, a.limits.low < 0 ? divisors.low : divisors.high),
              divideDown(a.limits.high, a.limits.high < 0 ? divisors.high : divisors.low)};
  const Wide divisor = divisors.low;
  if (!divisors.isOne() || std::ranges::any_of(a.slopes, [&](Wide slope) { return slope % divisor != 0; }) ||
      std::ranges::any_of(a.spreads, [&](Spread spread) { return spread.stride % divisor != 0; }))
    return Affine::of(a.limits);
  a.base = divideDown(a.base, divisor);
  for (Wide& slope : a.slopes) slope /= divisor;
  for (Spread& spread : a.spreads) spread.stride /= divisor;
  return a;
}

Affine Arithmetic::walk(const Affine& start, const Affine& last, Wide stride) const {
  const Interval limits{start.limits.low, last.limits.high};
  if (!isTame(start) || !isTame(last)) return Affine::of(limits);
  for (const Spread spread : start.spreads) stride = commonDivisor(stride, spread.stride);

  // The walk moves with the position as its start does, or as its end does, or not at all.
  Affine best;
  Wide narrowest = 0;
  for (const auto& slopes : {start.slopes, last.slopes, decltype(start.slopes){}}) {
    const auto relative = [&](Affine end) {
      for (unsigned axis = 0; axis < highestRank; ++axis) end.slopes[axis] -= slopes[axis];
      return end;
    };
    const Affine from = relative(start);
    const Wide first = from.rangeIn(box_).low;
    const Wide width = relative(last).rangeIn(box_).high - first;
    if (width < 0) return Affine::of({});
    if (narrowest != 0 && width + 1 >= narrowest) continue;
    narrowest = width + 1;
    Wide step = stride;
    for (const Wide slope : from.slopes) step = commonDivisor(step, slope);
    best = {.base = first, .slopes = slopes, .limits = limits};
    best.addSpread({step, width / step});
  }
  return best;
}

}  // namespace skel::detail::formulas
