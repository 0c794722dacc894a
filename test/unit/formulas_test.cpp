// Random formulas are evaluated over boxes, and compared with their values at each position.
#include "formulas/collisions.hpp"

#include <gtest/gtest.h>

#include <random>

namespace skel::detail::formulas {
namespace {

using Op = Formula::Op;

Wide wrapped(Wide value, unsigned bits, bool isUnsigned) {
  const Wide period = Wide{1} << bits;
  const Wide least = isUnsigned ? 0 : -period / 2;
  return value - divideDown(value - least, period) * period;
}

/// Returns nothing where C++ gives the operation no meaning.
std::optional<Wide> exactly(const Formula::Node& node, Wide a, Wide b) {
  const bool isShift = node.op == Op::shiftLeft || node.op == Op::shiftRight;
  if (isShift ? b < 0 || b >= node.bits : b == 0 && (node.op == Op::quotient || node.op == Op::remainder))
    return std::nullopt;
  switch (node.op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::quotient: return a / b;
    case Op::remainder: return a % b;
    case Op::shiftLeft: return a * (Wide{1} << b);
    case Op::shiftRight: return a >> b;
    case Op::bitAnd: return a & b;
    case Op::bitOr: return a | b;
    case Op::bitXor: return a ^ b;
    case Op::least: return std::min(a, b);
    case Op::greatest: return std::max(a, b);
    default: return a;
  }
}

class RandomFormula {
 public:
  explicit RandomFormula(unsigned seed) : random_(seed) {
    const std::uint8_t bits = std::array{8, 16, 32, 64}[below(4)];
    const auto add = [&](Formula::Node node) {
      node.bits = bits;
      nodes_.push_back(node);
    };
    nodes_ = {{.op = Op::position}, {.op = Op::position, .value = 1}, {.op = Op::constant, .value = 1}};
    for (const Formula::Id axis : {0, 1}) add({.op = Op::convert, .a = axis});
    for (int k = 0; k < 3; ++k)
      add({.op = Op::constant, .value = std::int64_t{below(k == 0 ? 6 : 120)} - (below(4) == 0 ? 7 : 0)});
    constexpr Op ops[] = {Op::add,      Op::add,       Op::subtract,  Op::multiply,   Op::multiply,
                          Op::quotient, Op::remainder, Op::shiftLeft, Op::shiftRight, Op::bitAnd,
                          Op::bitOr,    Op::bitXor,    Op::least,     Op::greatest};
    for (int k = 0; k < 5; ++k) {
      const Op op = ops[below(std::size(ops))];
      const bool hasSign =
          op == Op::quotient || op == Op::remainder || op == Op::shiftRight || op >= Op::least;
      const auto flags = static_cast<std::uint8_t>(hasSign ? below(2) * Formula::isUnsigned : 0);
      add({.op = op, .flags = flags, .a = 3 + below(nodes_.size() - 3), .b = 3 + below(nodes_.size() - 3)});
    }
  }

  [[nodiscard]] Formula::Id size() const { return nodes_.size(); }

  [[nodiscard]] Reach reachOf(Formula::Id node, const Box& box) const {
    const Formula formula{.rank = 2, .nodes = nodes_};
    return Evaluation(formula, {}, box).reachOf({0, node, 2});
  }

  [[nodiscard]] std::optional<Wide> valueAt(Formula::Id id, int col, int row) const {
    const Formula::Node& node = nodes_[id];
    if (node.op == Op::position) return node.value == 0 ? col : row;
    if (node.op == Op::constant) return node.value;
    const std::optional<Wide> a = valueAt(node.a, col, row);
    const std::optional<Wide> b = node.b == Formula::none ? a : valueAt(node.b, col, row);
    if (!a || !b) return std::nullopt;
    const std::optional<Wide> value =
        exactly(node, wrapped(*a, node.bits, node.flags != 0), wrapped(*b, node.bits, node.flags != 0));
    return value ? std::optional(wrapped(*value, node.bits, false)) : value;
  }

 private:
  unsigned below(std::size_t limit) { return random_() / 16 % limit; }

  std::minstd_rand random_;
  std::vector<Formula::Node> nodes_;
};

constexpr int firstCol = 3;
constexpr int lastCol = 20;
constexpr int lastRow = 9;
constexpr Box box{{{firstCol, lastCol}, {0, lastRow}, {0, 0}, {0, 0}}};

/// For each value of a node, the elements that have it.
std::multimap<Wide, int> valuesOf(const RandomFormula& formula, Formula::Id node) {
  std::multimap<Wide, int> values;
  for (int row = 0; row <= lastRow; ++row) {
    for (int col = firstCol; col <= lastCol; ++col) {
      if (const std::optional<Wide> value = formula.valueAt(node, col, row))
        values.emplace(*value, row * 100 + col);
    }
  }
  return values;
}

TEST(Formulas, RunsHoldEveryAddress) {
  for (unsigned seed = 1; seed < 3000; ++seed) {
    const RandomFormula formula(seed);
    const std::vector<Interval> runs = runsOf(formula.reachOf(formula.size() - 1, box));
    for (const auto& [value, element] : valuesOf(formula, formula.size() - 1)) {
      ASSERT_TRUE(std::ranges::any_of(runs, [&](Interval run) {
        return run.low <= value && value <= run.high;
      })) << seed;
    }
  }
}

TEST(Formulas, NoCollisionIsMissedAndSomeAreRuledOut) {
  int ruledOut = 0;
  for (unsigned seed = 1; seed < 3000; ++seed) {
    const RandomFormula formula(seed);
    const Formula::Id first = formula.size() - 1;
    const Formula::Id second = first - seed % 3;
    if (mayCollide(formula.reachOf(first, box), formula.reachOf(second, box))) continue;
    ++ruledOut;
    const auto others = valuesOf(formula, second);
    for (const auto& [value, element] : valuesOf(formula, first)) {
      for (auto [other, end] = others.equal_range(value); other != end; ++other)
        ASSERT_EQ(other->second, element) << seed;
    }
  }
  EXPECT_GT(ruledOut, 300);
}

}  // namespace
}  // namespace skel::detail::formulas
