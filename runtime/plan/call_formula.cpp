#include "plan/call_formula.hpp"

#include "formulas/collisions.hpp"
#include "plan/argument_block.hpp"
#include "plan/operands.hpp"

#include <bit>
#include <cstring>

namespace skel::detail {
namespace {

using formulas::Interval;
using formulas::Wide;

bool isLoad(const Formula::Node& node) {
  return node.op == Formula::Op::element || node.op == Formula::Op::operand;
}

/// The elements, out of `count`, that have any of these bytes.
Range elementsAt(Interval bytes, std::size_t elementSize, std::size_t count) {
  const Interval inside = bytes & Interval{0, Wide{count} * elementSize - 1};
  if (inside.empty()) return {};
  return {static_cast<std::size_t>(inside.low) / elementSize,
          static_cast<std::size_t>(inside.high) / elementSize + 1};
}

/// A formula's addresses count from where a raw pointer points, which need not be the first bound element.
Interval shifted(Interval bytes, const Binding& binding) {
  return {bytes.low + binding.pointer.origin, bytes.high + binding.pointer.origin};
}

/// Returns the bytes that a write covers if every element makes it, or no run if they have no such form.
Lattice latticeOf(const formulas::Reach& write) {
  const formulas::Affine& address = write.addresses.front();
  if (write.addresses.size() != 1 || address.spreads.front().steps != 0) return {};
  std::array<Lattice::Level, highestRank> axes{};
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    axes[axis] = {static_cast<std::size_t>(formulas::magnitude(address.slopes[axis])),
                  static_cast<std::size_t>(write.box[axis].high - write.box[axis].low + 1)};
  }
  std::ranges::sort(axes, {}, &Lattice::Level::pitch);
  Lattice lattice{static_cast<std::uintptr_t>(address.rangeIn(write.box).low),
                  static_cast<std::size_t>(write.length),
                  {}};
  std::size_t extent = lattice.run;
  for (const Lattice::Level axis : axes) {
    if (axis.count == 1 || axis.pitch == 0) continue;
    if (axis.pitch < extent) return {};
    const bool continuesRun = lattice.levels.empty() && axis.pitch == extent;
    extent += axis.pitch * (axis.count - 1);
    continuesRun ? void(lattice.run = extent) : void(lattice.levels.insert(lattice.levels.begin(), axis));
  }
  return lattice;
}

bool risesSteadily(const formulas::Affine& address, const formulas::Box& box) {
  Wide inner = 0;
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    if (box[axis].isOne()) continue;
    if (address.slopes[axis] < inner) return false;
    inner += address.slopes[axis] * box[axis].high;
  }
  return inner != 0;
}

}  // namespace

CallFormula::CallFormula(const Call& call, const Binding& binding) : call_(call), binding_(binding) {
  const Subscripts& subscripts = binding.subscripts;
  for (const auto [kind, bits, place] : formula_.inputs) {
    const std::size_t start =
        kind == Formula::Input::Kind::uniform ? subscripts.uniformAt : subscripts.argumentsAt;
    std::uint64_t word = 0;
    std::memcpy(&word, call.argBlock + start + place, bits / 8);
    inputs_.push_back(static_cast<std::int64_t>(word << (64 - bits)) >> (64 - bits));
  }
}

void CallFormula::identify(CacheKey& key) const {
  // A library that is loaded later may have another formula at the same address.
  key.push_back(reinterpret_cast<std::intptr_t>(&formula_));
  key.push_back(static_cast<std::int64_t>(formula_.digest));
  key.push_back(static_cast<std::int64_t>(call_.count));
  key.push_back(static_cast<std::int64_t>(call_.margin.count));
  for (const std::int64_t input : inputs_) key.push_back(input);
  for (const Binding& binding : call_.bindings) {
    if (binding.pointer.use == nullptr) continue;
    key.push_back(binding.pointer.origin);
    key.push_back(binding.pointer.toOwner);
  }
}

const Operand* CallFormula::sourceOf(const Formula::Node& load) const {
  const bool isOperand = load.op == Formula::Op::operand;
  if (isOperand && binding_.subscripts.isFused) return nullptr;
  if (!isOperand && container(load.value).pointer.isShared) return nullptr;
  const Operand& source = isOperand ? call_.operands[load.value] : container(load.value).elements;
  return source.access == Access::read && std::has_single_bit(load.bits / 8U) ? &source : nullptr;
}

void CallFormula::forEachSource(const std::function<void(const Operand&)>& visit) const {
  for (const Formula::Node& node : formula_.nodes) {
    if (const Operand* const source = isLoad(node) ? sourceOf(node) : nullptr) visit(*source);
  }
}

formulas::Extremes CallFormula::load(const Formula::Node& node, Interval where,
                                     const ExtremesFinder& findExtremes) const {
  const formulas::Extremes anything{formulas::anyOf(node.bits), Interval{}};
  const Operand* const source = sourceOf(node);
  if (source == nullptr) return anything;
  const std::size_t bytes = node.bits / 8;
  const Range elements = node.op == Formula::Op::operand
                             ? elementsAt(where, 1, call_.count)
                             : elementsAt(shifted({where.low, where.high + bytes - 1}, container(node.value)),
                                          source->elementSize, container(node.value).count);
  if (elements.size() * source->elementSize < node.offset + bytes) return {};
  return findExtremes({source, elements, node.offset, node.stride, bytes}).value_or(anything);
}

Footprint CallFormula::footprint(Range block, const ExtremesFinder& findExtremes) const {
  formulas::Loader loader;
  if (findExtremes)
    loader = [&](const Formula::Node& node, Interval where) { return load(node, where, findExtremes); };
  Footprint footprint;
  std::vector<formulas::Box> boxes;
  const IntervalSet computed = withMargin(call_, block);
  for (const Range run : computed.ranges())
    std::ranges::copy(formulas::boxesOf(formula_, inputs_, run.begin, run.end), std::back_inserter(boxes));
  for (const formulas::Box& box : boxes) {
    formulas::Evaluation evaluation(formula_, inputs_, box, loader);
    for (const Formula::Touch& touch : formula_.touches) {
      if (&ownerOf(container(touch.container)) != &binding_) continue;
      for (const Interval run : runsOf(evaluation.reachOf(touch))) {
        const Range elements = elementsAt(shifted(run, container(touch.container)),
                                          binding_.elements.elementSize, binding_.count);
        footprint.touched.add(elements);
        if (touch.writes) footprint.written.add(elements);
      }
    }
  }
  closeShortGaps(footprint, binding_.elements.elementSize);
  return footprint;
}

formulas::Box CallFormula::everyPosition() const {
  formulas::Box box;
  for (const formulas::Box& part : formulas::boxesOf(formula_, inputs_, 0, call_.count)) {
    for (unsigned axis = 0; axis < highestRank; ++axis) box[axis] = box[axis] | part[axis];
  }
  return box;
}

Course CallFormula::course() const {
  const formulas::Box box = everyPosition();
  formulas::Evaluation evaluation(formula_, inputs_, box);
  std::optional<formulas::Affine> best;
  const auto widthOf = [](const formulas::Affine& address) {
    return address.limits.high - address.limits.low;
  };
  for (const Formula::Touch& touch : formula_.touches) {
    if (touch.container != binding_.subscripts.container || touch.writes != writes(binding_.elements.access))
      continue;
    for (const formulas::Affine& address : evaluation.reachOf(touch).addresses) {
      if (risesSteadily(address, box) && (!best || widthOf(address) > widthOf(*best))) best = address;
    }
  }
  if (!best) return nullptr;
  best->base += binding_.pointer.origin;
  return [box, address = *best, size = binding_.elements.elementSize](std::size_t index) {
    Wide byte = address.base;
    for (unsigned axis = 0; axis < highestRank; ++axis) {
      const auto extent = static_cast<std::size_t>(box[axis].high + 1);
      byte += address.slopes[axis] * (index % extent);
      index /= extent;
    }
    return formulas::divideDown(byte, size);
  };
}

std::vector<CallFormula::Bounds> CallFormula::boundsOfAll(std::size_t containers) const {
  std::vector<Bounds> all(containers);
  std::vector<std::vector<std::pair<formulas::Reach, bool>>> writes(containers);
  const formulas::Box box = everyPosition();
  formulas::Evaluation evaluation(formula_, inputs_, box);
  for (const Formula::Touch& touch : formula_.touches) {
    const formulas::Reach reach = evaluation.reachOf(touch);
    if (reach.addresses.empty()) continue;
    const Interval starts = limitsOf(reach.addresses);
    const Interval bytes{starts.low, starts.high + reach.length - 1};
    Bounds& bounds = all[touch.container];
    bounds.touched = bounds.touched | bytes;
    if (touch.writes) writes[touch.container].emplace_back(reach, touch.fills);
  }
  for (std::size_t k = 0; k < containers; ++k) {
    const auto filling = std::ranges::find(writes[k], true, &std::pair<formulas::Reach, bool>::second);
    const auto isAlike = [&](const auto& write) {
      return write.first.addresses == filling->first.addresses && write.first.length == filling->first.length;
    };
    if (filling != writes[k].end() && std::ranges::all_of(writes[k], isAlike))
      all[k].written = latticeOf(filling->first);
  }
  return all;
}

bool CallFormula::sharersMayCollide(bool isEveryMeetingOne) const {
  formulas::CollisionTest test(formula_, inputs_, everyPosition());
  const auto isShared = [&](const Formula::Touch& touch) {
    return &ownerOf(container(touch.container)) == &binding_;
  };
  for (Formula::Id first = 0; first < formula_.touches.size(); ++first) {
    const Formula::Touch& write = formula_.touches[first];
    for (Formula::Id second = 0; write.writes && isShared(write) && second < formula_.touches.size();
         ++second) {
      const Formula::Touch& other = formula_.touches[second];
      if (other.container == write.container || !isShared(other) || (other.writes && !isEveryMeetingOne))
        continue;
      const Wide distance =
          container(other.container).pointer.origin - container(write.container).pointer.origin;
      if (test.mayCollide(first, second, {distance, isEveryMeetingOne})) return true;
    }
  }
  return false;
}

bool CallFormula::isRegular() const {
  return std::ranges::none_of(formula_.nodes, [](const Formula::Node& node) {
    return isLoad(node) || node.op == Formula::Op::unknown;
  });
}

std::vector<Formula::Rivals> CallFormula::collidingRivals() const {
  formulas::CollisionTest test(formula_, inputs_, everyPosition());
  std::vector<Formula::Rivals> colliding;
  std::ranges::copy_if(formula_.rivals, std::back_inserter(colliding), [&](const Formula::Rivals& rivals) {
    return test.mayCollide(rivals.write, rivals.other);
  });
  return colliding;
}

}  // namespace skel::detail
