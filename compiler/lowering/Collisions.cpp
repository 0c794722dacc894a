#include "lowering/Collisions.h"

#include "formulas/collisions.hpp"

#include <random>

namespace skelc {
namespace {

namespace formulas = skel::detail::formulas;

constexpr unsigned randomTrials = 24;
constexpr unsigned trials = randomTrials + 16;

/// Captured numbers are mostly extents and strides, which are either equal or unrelated, or else small
/// depths. The last trials count up from one, as a stride may also be spelled as a constant.
std::vector<std::int64_t> sampleInputs(const DraftFormula& formula, unsigned trial, std::int64_t extent,
                                       bool hasUnitSteps) {
  std::minstd_rand random(trial + 1);
  std::vector<std::int64_t> values;
  for (const DraftFormula::Input& input : formula.inputs) {
    const auto drawn = static_cast<std::int64_t>(random() / 16 % 1000);
    const bool isSmall = trial >= 8 && drawn / 8 % 2 == 0;
    const std::int64_t captured = input.bits == 8         ? 1
                                  : trial >= randomTrials ? trial - randomTrials + 1
                                  : isSmall               ? 2
                                                          : extent * (trial == 0 ? 200 : 100 + drawn);
    const std::int64_t ofRange = input.isStep ? (hasUnitSteps ? 1 : 7 + drawn % 7) : 3 + drawn % 37;
    values.push_back(values.size() + 1 < formula.rank              ? extent
                     : input.kind == Formula::Input::Kind::uniform ? ofRange
                                                                   : captured);
    values.back() = llvm::SignExtend64(values.back(), input.bits);
  }
  return values;
}

/// Returns nothing if the two are never both reached.
std::optional<bool> collideIn(const DraftFormula& formula, Formula::Id first, Formula::Id second,
                              std::int64_t extent, bool hasUnitSteps) {
  const Formula view = formula.view();
  formulas::Box box;
  for (unsigned axis = 0; axis < box.size(); ++axis) box[axis] = {0, axis < formula.rank ? extent - 1 : 0};
  std::optional<bool> collide;
  for (unsigned trial = 0; trial < trials && collide != false; ++trial) {
    const std::vector<std::int64_t> inputs = sampleInputs(formula, trial, extent, hasUnitSteps);
    formulas::CollisionTest test(view, inputs, box);
    if (test.isReached(first) && test.isReached(second)) collide = test.mayCollide(first, second);
  }
  return collide;
}

}  // namespace

bool alwaysCollide(const DraftFormula& formula, Formula::Id first, Formula::Id second, bool hasUnitSteps) {
  using enum Formula::Op;
  constexpr std::int64_t neighbours = 3;
  constexpr std::int64_t many = 1024;
  const Formula::Touch& a = formula.touches[first];
  const Formula::Touch& b = formula.touches[second];
  // Calls that lie further apart need not exist, but no count keeps irregular subscripts apart.
  const auto isRegular = [&](const Formula::Touch& touch) {
    return !formula.dependsOn(touch.address, {unknown, element, operand});
  };
  const std::optional<bool> nearby = isRegular(a) && isRegular(b)
                                         ? collideIn(formula, first, second, neighbours, hasUnitSteps)
                                         : std::nullopt;
  return nearby
             ? *nearby
             : collideIn(formula, first, second, many, hasUnitSteps).value_or(!isRegular(a) || !isRegular(b));
}

}  // namespace skelc
