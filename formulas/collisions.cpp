#include "formulas/collisions.hpp"

namespace skel::detail::formulas {
namespace {

/// Asks whether a sum of bounded multiples can fall into an interval: a linear Diophantine problem.
class Equation {
 public:
  explicit Equation(Interval target) : target_(target) {}

  /// Adds `factor` times any integer of `range`.
  void add(Wide factor, Interval range) {
    const Wide least = factor * (factor < 0 ? range.high : range.low);
    target_ = range.empty() ? Interval{} : Interval{target_.low - least, target_.high - least};
    if (factor == 0 || range.high <= range.low) return;
    auto same = std::ranges::find(terms_, magnitude(factor), &Spread::stride);
    if (same == terms_.end()) same = terms_.insert(same, {magnitude(factor), 0});
    same->steps += range.high - range.low;
  }

  /// Also returns true if the search takes too long.
  bool mayHold() {
    std::ranges::sort(terms_, {}, &Spread::stride);
    sums_ = {{}};
    for (const Spread term : terms_)
      sums_.push_back(
          {commonDivisor(sums_.back().divisor, term.stride), sums_.back().most + term.stride * term.steps});
    return search(terms_.size(), target_);
  }

 private:
  /// What the terms below one can add up to.
  struct Sums {
    Wide divisor = 0;
    Wide most = 0;
  };

  /// Tries each value of the coarsest term that leaves a rest within reach of the finer ones. Where axes
  /// nest, as in an array, those are one or two.
  bool search(std::size_t terms, Interval target) {
    const auto [divisor, most] = sums_[terms];
    target = target & Interval{0, most};
    if (target.empty() || (terms != 0 && divideUp(target.low, divisor) * divisor > target.high)) return false;
    if (terms <= 1) return true;
    const auto [stride, steps] = terms_[terms - 1];
    const Interval tried = Interval{0, steps} & Interval{divideUp(target.low - sums_[terms - 1].most, stride),
                                                         target.high / stride};
    for (Wide k = tried.low; k <= tried.high; ++k) {
      if (--budget_ < 0 || search(terms - 1, {target.low - k * stride, target.high - k * stride}))
        return true;
    }
    return false;
  }

  Interval target_;
  std::vector<Spread> terms_;
  std::vector<Sums> sums_;
  int budget_ = 1 << 20;
};

/// Whether the two may share a byte. If `axis` is one, the first's position on it exceeds the other's by a
/// number in `distances`.
bool mayMeet(const Reach& first, const Affine& a, const Reach& second, const Affine& b,
             unsigned axis = highestRank, Interval distances = {}) {
  Equation equation({1 - first.length - a.base + b.base, second.length - 1 - a.base + b.base});
  for (const Spread spread : a.spreads) equation.add(spread.stride, {0, spread.steps});
  for (const Spread spread : b.spreads) equation.add(-spread.stride, {0, spread.steps});
  for (unsigned k = 0; k < highestRank; ++k) {
    equation.add(a.slopes[k], k == axis ? distances : first.box[k]);
    equation.add((k == axis ? a.slopes[k] : 0) - b.slopes[k], second.box[k]);
  }
  return equation.mayHold();
}

bool mayCollide(const Reach& first, const Affine& a, const Reach& second, Affine b, Aliasing aliasing) {
  b = Arithmetic::sum(b, Affine::of({aliasing.distance, aliasing.distance}));
  if (a.limits.high + first.length <= b.limits.low || b.limits.high + second.length <= a.limits.low)
    return false;
  if (aliasing.countsOneCall) return mayMeet(first, a, second, b);
  for (unsigned axis = 0; axis < highestRank; ++axis) {
    const Interval any{first.box[axis].low - second.box[axis].high,
                       first.box[axis].high - second.box[axis].low};
    for (const Interval distances : {any & Interval{1, any.high}, any & Interval{any.low, -1}}) {
      // A distance forgets where the first element may lie, so the two are also tried by themselves.
      if (!distances.empty() && mayMeet(first, a, second, b, axis, distances))
        return mayMeet(first, a, second, b);
    }
  }
  return false;
}

}  // namespace

bool mayCollide(const Reach& a, const Reach& b, Aliasing aliasing) {
  return std::ranges::any_of(a.addresses, [&](const Affine& one) {
    return std::ranges::any_of(b.addresses,
                               [&](const Affine& other) { return mayCollide(a, one, b, other, aliasing); });
  });
}

Evaluation& CollisionTest::evaluationOf(const Box& box) {
  return evaluations_.try_emplace(box, formula_, inputs_, box).first->second;
}

std::vector<Box> CollisionTest::pieces() {
  constexpr std::size_t mostPieces = 64;
  std::vector<Box> pieces{box_};
  for (const auto& [axis, position] : evaluationOf(box_).cuts()) {
    for (std::size_t k = pieces.size(); k-- != 0 && pieces.size() < mostPieces;) {
      Box upper = pieces[k];
      if (position <= upper[axis].low || position > upper[axis].high) continue;
      upper[axis].low = position;
      pieces[k][axis].high = position - 1;
      pieces.push_back(upper);
    }
  }
  return pieces;
}

bool CollisionTest::mayCollide(Formula::Id first, Formula::Id second, Aliasing aliasing) {
  const Formula::Touch& a = formula_.touches[first];
  const Formula::Touch& b = formula_.touches[second];
  Evaluation& whole = evaluationOf(box_);
  if (!formulas::mayCollide(whole.reachOf(a), whole.reachOf(b), aliasing)) return false;
  std::vector<std::pair<Reach, Reach>> reaches;
  for (const Box& piece : pieces()) {
    Evaluation& evaluation = evaluationOf(piece);
    reaches.emplace_back(evaluation.reachOf(a), evaluation.reachOf(b));
  }
  return std::ranges::any_of(reaches, [&](const auto& one) {
    return std::ranges::any_of(
        reaches, [&](const auto& other) { return formulas::mayCollide(one.first, other.second, aliasing); });
  });
}

}  // namespace skel::detail::formulas
