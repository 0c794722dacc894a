#include "formulas/evaluation.hpp"

#include <utility>

namespace skel::detail::formulas {
namespace {

using Op = Formula::Op;

constexpr Wide endless = Wide{1} << 65;

Value truthOf(bool mayBeTrue, bool mayBeFalse) {
  // As a signed bit, true is -1.
  return mayBeTrue || mayBeFalse ? Value{Affine::of({mayBeTrue ? -1 : 0, mayBeFalse ? 0 : -1})} : Value{};
}

bool mayBe(const Value& condition, bool outcome) {
  const Interval limits = limitsOf(condition);
  return !limits.empty() && (outcome ? limits.low != 0 : limits.high == 0);
}

/// The number with all bits set up to the highest one of `value`.
Wide smeared(Wide value) {
  Wide mask = 0;
  while (mask < value) mask = 2 * mask + 1;
  return mask;
}

Value bitwise(const Formula::Node& node, const Affine& a, const Affine& b, const Arithmetic& arithmetic) {
  const Interval x = a.limits;
  const Interval y = b.limits;
  if (x.isOne() && y.isOne()) {
    const Wide bits = node.op == Op::bitAnd  ? x.low & y.low
                      : node.op == Op::bitOr ? x.low | y.low
                                             : x.low ^ y.low;
    return {Affine::of({bits, bits})};
  }
  if (x.isOne()) return bitwise(node, b, a, arithmetic);
  if (y.isOne() && (y.low == 0 || y.low == -1)) {
    if (node.op == Op::bitXor) return {y.low == 0 ? a : Arithmetic::sum(Arithmetic::times(a, -1), b)};
    return {(node.op == Op::bitAnd) == (y.low == 0) ? b : a};
  }
  if (y.isOne() && y.low > 0 && node.op == Op::bitAnd && smeared(y.low) == y.low)
    return arithmetic.wrapped({a}, {0, y.low});
  // Only the bits up to `mask` can change.
  const Wide mask = smeared(node.op == Op::bitAnd ? ~y.low : y.high);
  if (node.op == Op::bitAnd ? y.high < 0 : y.low >= 0) {
    const Interval change{node.op == Op::bitOr ? 0 : -mask, node.op == Op::bitAnd ? 0 : mask};
    Affine changed = Arithmetic::sum(a, Affine::of(change));
    changed.limits = changed.limits & Interval{x.low & ~mask, x.high | mask};
    return {changed};
  }
  if (node.op == Op::bitAnd && (x.low >= 0 || y.low >= 0))
    return {Affine::of({0, std::min(x.low >= 0 ? x.high : endless, y.low >= 0 ? y.high : endless)})};
  return {Affine::of(anyOf(node.bits))};
}

/// C++ rounds towards zero, so the negative dividends are taken by themselves.
Value divided(const Formula::Node& node, const Affine& a, const Affine& b, const Arithmetic& arithmetic) {
  if (b.limits.low < 0 || b.limits.high == 0) return {Affine::of(anyOf(node.bits))};
  const Interval divisors = b.limits & Interval{1, endless};
  Value result;
  for (const Wide sign : {1, -1}) {
    for (const Affine& dividend :
         arithmetic.within({Arithmetic::times(a, sign)}, {sign < 0 ? 1 : 0, endless})) {
      const Value part = node.op == Op::quotient ? Value{Arithmetic::quotient(dividend, divisors)}
                         : divisors.isOne()
                             ? arithmetic.wrapped({dividend}, {0, divisors.low - 1})
                             : Value{Affine::of({0, std::min(dividend.limits.high, divisors.high - 1)})};
      for (const Affine& each : part) arithmetic.include(result, Arithmetic::times(each, sign));
    }
  }
  return result;
}

Value combined(const Formula::Node& node, const Affine& a, const Affine& b, const Arithmetic& arithmetic) {
  const auto difference = [&] { return Arithmetic::sum(a, Arithmetic::times(b, -1)); };
  const auto both = [&](Interval ofA, Interval ofB) {
    Value value = arithmetic.within({a}, ofA);
    for (const Affine& each : arithmetic.within({b}, ofB)) value.push_back(each);
    return value;
  };
  switch (node.op) {
    case Op::add: return {Arithmetic::sum(a, b)};
    case Op::subtract: return {difference()};
    case Op::multiply: return {Arithmetic::product(a, b)};
    case Op::quotient:
    case Op::remainder: return divided(node, a, b, arithmetic);
    case Op::shiftLeft:
    case Op::shiftRight: {
      if (b.limits.low < 0 || b.limits.high >= node.bits) return {Affine::of(anyOf(node.bits))};
      const Interval factors{Wide{1} << b.limits.low, Wide{1} << b.limits.high};
      return {node.op == Op::shiftLeft ? Arithmetic::product(a, Affine::of(factors))
                                       : Arithmetic::quotient(a, factors)};
    }
    case Op::least: return both({-endless, b.limits.high}, {-endless, a.limits.high - 1});
    case Op::greatest: return both({b.limits.low, endless}, {a.limits.low + 1, endless});
    case Op::between: return {Affine::of(a.limits | b.limits)};
    case Op::less:
    case Op::equal: {
      const Interval apart = limitsOf(arithmetic.within({difference()}, {-2 * endless, 2 * endless}));
      if (apart.empty()) return {};
      return node.op == Op::less ? truthOf(apart.low < 0, apart.high >= 0)
                                 : truthOf(apart.low <= 0 && apart.high >= 0, apart != Interval{0, 0});
    }
    default: return bitwise(node, a, b, arithmetic);
  }
}

/// Adds the boxes for a range of cells on the axes up to `axis`. `box` has the outer axes already.
void addBoxes(std::span<const std::int64_t> extents, unsigned axis, Interval cells, Box box,
              std::vector<Box>& boxes) {
  Wide size = 1;
  for (unsigned inner = 0; inner < axis; ++inner) size *= extents[inner];
  const auto addPart = [&](Wide position) {
    box[axis] = {position, position};
    const Interval inner =
        Interval{cells.low - position * size, cells.high - position * size} & Interval{0, size - 1};
    addBoxes(extents, axis - 1, inner, box, boxes);
  };
  const Interval whole{divideUp(cells.low, size), divideDown(cells.high + 1, size) - 1};
  if (cells.low % size != 0) addPart(cells.low / size);
  if (!whole.empty()) {
    Box& added = boxes.emplace_back(box);
    added[axis] = whole;
    for (unsigned inner = 0; inner < axis; ++inner) added[inner] = {0, extents[inner] - 1};
  }
  if ((cells.high + 1) % size != 0 && cells.high / size >= whole.low) addPart(cells.high / size);
}

}  // namespace

Evaluation::Evaluation(const Formula& formula, std::span<const std::int64_t> inputs, const Box& box,
                       Loader loader)
    : formula_(formula), inputs_(inputs), loader_(std::move(loader)) {
  scopes_.emplace(Formula::none, Scope{Arithmetic(box)});
}

Reach Evaluation::reachOf(const Formula::Touch& touch) {
  Scope& scope = scopeOf(touch.guard);
  if (!scope.isReached) return {};
  const Interval length = limitsOf(valueOf(touch.length, scope));
  if (length.empty() || length == Interval{0, 0}) return {};
  return {valueOf(touch.address, scope), length.low < 0 ? endless : length.high, scope.arithmetic.box()};
}

Evaluation::Scope& Evaluation::scopeOf(Id guard) {
  if (const auto known = scopes_.find(guard); known != scopes_.end()) return known->second;
  const auto [outerGuard, condition, outcome] = formula_.guards[guard];
  Scope& outer = scopeOf(outerGuard);
  Scope& scope = scopes_.emplace(guard, Scope{outer.arithmetic, outer.isReached, outer.limits}).first->second;
  scope.isReached = scope.isReached && mayBe(valueOf(condition, outer), outcome);
  const Formula::Node& test = formula_.nodes[condition];
  if (scope.isReached && (test.op == Op::less || test.op == Op::equal)) assume(scope, test, outcome);
  return scope;
}

/// Narrows the two sides of a comparison to the values with which it has this outcome.
void Evaluation::assume(Scope& scope, const Formula::Node& test, bool outcome) {
  const Interval a = limitsOf(valueOf(test.a, scope));
  const Interval b = limitsOf(valueOf(test.b, scope));
  if (test.op == Op::equal) {
    if (outcome) limit(scope, test.a, b);
    if (!outcome && b.isOne())
      limit(scope, test.a, {a.low + (a.low == b.low ? 1 : 0), a.high - (a.high == b.low ? 1 : 0)});
    return;
  }
  const auto [lower, upper] = outcome ? std::pair(test.a, test.b) : std::pair(test.b, test.a);
  const auto [below, above] = outcome ? std::pair(a, b) : std::pair(b, a);
  const Wide gap = outcome ? 1 : 0;
  // As an unsigned number, a negative one is above all others.
  const bool isUnsigned = (test.flags & Formula::isUnsigned) != 0;
  if (isUnsigned && above.low < 0) return;
  limit(scope, lower, {isUnsigned ? 0 : -endless, above.high - gap});
  limit(scope, upper, {(isUnsigned ? std::max<Wide>(below.low, 0) : below.low) + gap, endless});
}

/// Also narrows the box, where the node follows one axis.
void Evaluation::limit(Scope& scope, Id node, Interval limits) {
  const Value value = scope.arithmetic.within(valueOf(node, scope), limits);
  if (value == valueOf(node, scope)) return;
  scope.limits[node] = limitsOf(value);
  scope.values.clear();
  scope.isReached = scope.isReached && !value.empty();
  if (value.size() != 1) return;
  Box box = scope.arithmetic.box();
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    Affine rest = value.front();
    const Wide slope = std::exchange(rest.slopes[axis], 0);
    if (slope == 0) continue;
    const Interval others = rest.rangeIn(box);
    Interval own{rest.limits.low - others.high, rest.limits.high - others.low};
    if (slope < 0) own = {-own.high, -own.low};
    box[axis] =
        box[axis] & Interval{divideUp(own.low, magnitude(slope)), divideDown(own.high, magnitude(slope))};
    scope.isReached = scope.isReached && !box[axis].empty();
  }
  if (scope.isReached) scope.arithmetic = Arithmetic(box);
}

const Value& Evaluation::valueOf(Id node, Scope& scope) {
  if (const auto known = scope.values.find(node); known != scope.values.end()) return known->second;
  const Formula::Node& computed = formula_.nodes[node];
  Value value = scope.arithmetic.wrapped(compute(computed, scope), anyOf(computed.bits));
  if (const auto limits = scope.limits.find(node); limits != scope.limits.end())
    value = scope.arithmetic.within(value, limits->second);
  return scope.values[node] = std::move(value);
}

Value Evaluation::operandOf(Id operand, const Formula::Node& user, Scope& scope) {
  const Value& value = valueOf(operand, scope);
  if ((user.flags & Formula::isUnsigned) == 0) return value;
  return scope.arithmetic.wrapped(value, {0, (Wide{1} << formula_.nodes[operand].bits) - 1});
}

Value Evaluation::compute(const Formula::Node& node, Scope& scope) {
  const Arithmetic& arithmetic = scope.arithmetic;
  Value result;
  switch (node.op) {
    case Op::unknown: return {Affine::of(anyOf(node.bits))};
    case Op::constant: return {Affine::of({node.value, node.value})};
    case Op::input: return {Affine::of({inputs_[node.value], inputs_[node.value]})};
    case Op::position:
      if (arithmetic.box()[node.value].isOne()) return {Affine::of(arithmetic.box()[node.value])};
      result.push_back({.limits = arithmetic.box()[node.value]});
      result.back().slopes[node.value] = 1;
      return result;
    case Op::element:
    case Op::operand: return load(node, scope);
    case Op::counter: return count(node, scope);
    case Op::convert: return operandOf(node.a, node, scope);
    case Op::when: return mayBe(valueOf(node.a, scope), node.value != 0) ? valueOf(node.b, scope) : Value{};
    case Op::either:
      result = valueOf(node.a, scope);
      for (const Affine& each : valueOf(node.b, scope)) arithmetic.include(result, each);
      return result;
    default:
      for (const Affine& a : operandOf(node.a, node, scope)) {
        for (const Affine& b : operandOf(node.b, node, scope)) {
          if (node.op >= Op::least && node.op <= Op::equal) noteCuts(a, b);
          for (const Affine& each : arithmetic.wrapped(combined(node, a, b, arithmetic), anyOf(node.bits)))
            arithmetic.include(result, each);
        }
      }
      return result;
  }
}

void Evaluation::noteCuts(const Affine& a, const Affine& b) {
  Affine difference = Arithmetic::sum(a, Arithmetic::times(b, -1));
  if (std::ranges::count(difference.slopes, 0) != highestRank - 1) return;
  const auto axis = static_cast<unsigned>(std::ranges::find_if(difference.slopes, std::identity()) -
                                          difference.slopes.begin());
  const Wide slope = std::exchange(difference.slopes[axis], 0);
  const Interval rest = difference.rangeIn({});
  for (const Wide end : {rest.low, rest.high}) {
    const Wide position = divideDown(slope < 0 ? end : -end, magnitude(slope));
    cuts_.insert({{axis, position}, {axis, position + 1}});
  }
}

Value Evaluation::load(const Formula::Node& node, Scope& scope) {
  if (!loader_) return {Affine::of(anyOf(node.bits))};
  Reach reach{{}, 1, scope.arithmetic.box()};
  if (node.op == Op::element) {
    reach.addresses = valueOf(node.a, scope);
  } else {
    Affine& index = reach.addresses.emplace_back(Affine{.slopes = {1}});
    for (unsigned axis = 1; axis < formula_.rank; ++axis)
      index.slopes[axis] = index.slopes[axis - 1] * inputs_[axis - 1];
    index.limits = index.rangeIn(reach.box);
  }
  Extremes all;
  for (const Interval run : runsOf(reach)) {
    const Extremes found = loader_(node, run);
    all = {all[0] | found[0], all[1] | found[1]};
  }
  return scope.arithmetic.within({Affine::of(all[0]), Affine::of(all[1])}, anyOf(node.bits));
}

Value Evaluation::count(const Formula::Node& node, Scope& scope) {
  const auto has = [&](Formula::Flag flag) { return (node.flags & flag) != 0; };
  const Arithmetic& arithmetic = scope.arithmetic;
  Value anything{Affine::of(anyOf(node.bits))};
  Interval steps = limitsOf(valueOf(node.b, scope));
  if (steps.empty()) return {};
  // A loop that counts down is read as one that counts up, over the negated numbers.
  const Wide sign = (has(Formula::untilEqual) ? steps.high < 0 : has(Formula::descends)) ? -1 : 1;
  if (sign < 0) steps = {-steps.high, -steps.low};
  if (steps.low < 0 || steps.high == 0) return anything;
  const Wide toLast = -sign * node.value - (has(Formula::inclusive) ? 0 : 1);

  Value result;
  for (const Affine& first : valueOf(node.a, scope)) {
    for (const Affine& bound : valueOf(node.c, scope)) {
      const Affine start = Arithmetic::times(first, sign);
      const Affine last = Arithmetic::sum(Arithmetic::times(bound, sign), Affine::of({toLast, toLast}));
      const Wide greatest = anyOf(node.bits).high;
      bool isBounded =
          has(Formula::neverWraps) ||
          std::max(last.limits.high + steps.high, start.limits.high) + magnitude(node.value) <= greatest;
      if (has(Formula::untilEqual)) {
        const Affine room = Arithmetic::sum(last, Arithmetic::times(start, -1));
        const bool startsBefore = std::max(room.limits.low, room.rangeIn(arithmetic.box()).low) >= -1;
        isBounded = (has(Formula::meetsBound) && startsBefore && last.limits.high < greatest) ||
                    (has(Formula::isOnlyExit) && (node.bits == 64 || has(Formula::neverWraps)));
      }
      // An unsigned test reads a negative number as a huge one.
      if (has(Formula::isUnsigned)) {
        isBounded = isBounded && bound.limits.low >= 0 &&
                    (sign > 0 || (first.limits.low + node.value >= 0 &&
                                  bound.limits.low + (has(Formula::inclusive) ? 0 : 1) >= steps.high));
      }
      if (!isBounded) return anything;
      for (const Affine& each :
           arithmetic.within({arithmetic.walk(start, last, steps.isOne() ? steps.low : 1)},
                             {-endless, greatest + (sign < 0 ? 1 : 0)}))
        arithmetic.include(result, Arithmetic::times(each, sign));
    }
  }
  return result;
}

std::vector<Box> boxesOf(const Formula& formula, std::span<const std::int64_t> inputs, std::uint64_t begin,
                         std::uint64_t end) {
  std::vector<Box> boxes;
  Box origin;
  origin.fill({0, 0});
  if (begin < end) addBoxes(inputs, formula.rank - 1, {begin, Wide{end} - 1}, origin, boxes);
  return boxes;
}

std::vector<Interval> runsOf(const Reach& reach) {
  constexpr Wide mostRuns = 512;
  std::vector<Interval> runs;
  for (const Affine& address : reach.addresses) {
    std::vector<Spread> spreads(address.spreads.begin(), address.spreads.end());
    for (unsigned axis = 0; axis < highestRank; ++axis)
      spreads.push_back({magnitude(address.slopes[axis]), reach.box[axis].high - reach.box[axis].low});
    std::ranges::sort(spreads, std::greater(), &Spread::stride);

    const Interval all = address.rangeIn(reach.box);
    Wide width = all.high - all.low;
    std::vector<Wide> starts = {all.low};
    for (const auto [stride, steps] : spreads) {
      const Wide inner = width - stride * steps;
      if (steps == 0) continue;
      if (stride - inner - reach.length < leastGapBytes || std::ssize(starts) * (steps + 1) > mostRuns) break;
      width = inner;
      const std::size_t known = starts.size();
      for (std::size_t k = 0; k < known * steps; ++k) starts.push_back(starts[k] + stride);
    }
    for (const Wide start : starts) {
      const Interval run = Interval{start, start + width} & address.limits;
      if (!run.empty()) runs.push_back({run.low, run.high + reach.length - 1});
    }
  }
  return runs;
}

}  // namespace skel::detail::formulas
