#include "analysis/Offsets.h"

#include "analysis/Marks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace skelc {
namespace {

using Positions = llvm::SmallVector<Position>;

constexpr std::size_t mostShifts = 16;

/// Each of `first` plus each of `second`, or one position that covers them if they are many.
Positions sumsOf(llvm::ArrayRef<Position> first, llvm::ArrayRef<Position> second) {
  Positions sums;
  for (const Position a : first) {
    for (const Position b : second) sums.push_back(a + b);
  }
  if (sums.size() <= mostShifts) return sums;
  return {std::accumulate(sums.begin(), sums.end(), sums.front(), std::mem_fn(&Position::covering))};
}

/// The values of `index` times `scale`. LLVM turns a choice between members into a choice between their
/// offsets.
Positions multiplesOf(llvm::Value* index, const llvm::APInt& scale, const llvm::DataLayout& layout,
                      int depth) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const llvm::APInt* constant = nullptr;
  llvm::Value* inner = nullptr;
  if (match(index, m_APInt(constant))) return {{(constant->sextOrTrunc(64) * scale).getSExtValue()}};
  // A narrower product may have wrapped around.
  if (depth > 0 && index->getType()->isIntegerTy(64)) {
    if (match(index, m_Mul(m_Value(inner), m_APInt(constant))))
      return multiplesOf(inner, scale * *constant, layout, depth - 1);
    if (match(index, m_Shl(m_Value(inner), m_APInt(constant))))
      return multiplesOf(inner, scale << constant->getLimitedValue(63), layout, depth - 1);
  }
  if (depth > 0 && llvm::isa<llvm::SelectInst, llvm::PHINode>(index)) {
    Positions all;
    for (llvm::Value* option : llvm::drop_begin(llvm::cast<llvm::User>(index)->operands(),
                                                llvm::isa<llvm::SelectInst>(index) ? 1 : 0)) {
      if (llvm::all_of(all, std::mem_fn(&Position::isExact)))
        llvm::append_range(all, multiplesOf(option, scale, layout, depth - 1));
    }
    if (llvm::all_of(all, std::mem_fn(&Position::isExact))) return sumsOf(all, Position{});
  }
  const llvm::KnownBits bits = llvm::computeKnownBits(index, layout).sextOrTrunc(64);
  const llvm::APInt unknown = ~(bits.Zero | bits.One);
  const Position least{(bits.One * scale).getSExtValue()};
  const auto step =
      static_cast<std::int64_t>(scale.abs().shl(unknown.countr_zero()).getLoBits(32).getZExtValue());
  // One unknown bit is how LLVM writes some choices between two.
  if (unknown.popcount() <= 1) return {least, least + Position{(unknown * scale).getSExtValue()}};
  const Position low{(bits.One.getLoBits(unknown.countr_zero()) * scale).getSExtValue()};
  const bool fits = scale.abs().getActiveBits() + unknown.countr_zero() <= 32;
  return {low + Position{0, fits ? step : 1}};
}

/// Returns whether the address is computed from its own earlier value.
bool isRepeated(const llvm::GEPOperator& address) {
  llvm::SmallSetVector<const llvm::Value*, 8> sources;
  sources.insert(address.getPointerOperand());
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const llvm::Value* const source = sources[k];
    if (source == &address) return true;
    if (markOf(*source)) sources.insert(&unmarked(*source));
    if (!llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::GetElementPtrInst>(source)) continue;
    for (const llvm::Value* operand : llvm::cast<llvm::User>(source)->operands()) {
      if (operand->getType()->isPointerTy()) sources.insert(operand);
    }
  }
  return false;
}

void addTerms(const llvm::SCEV& sum, Offset& offset) {
  if (const auto* const constant = llvm::dyn_cast<llvm::SCEVConstant>(&sum)) {
    offset.constant += constant->getAPInt().getSExtValue();
  } else if (const auto* const counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(&sum)) {
    const auto* const step = llvm::dyn_cast<llvm::SCEVConstant>(counter->getOperand(1));
    offset.descends = offset.descends || step == nullptr || step->getAPInt().isNegative();
    if (step != nullptr)
      offset.longestStep = std::max(offset.longestStep, step->getAPInt().abs().getZExtValue());
    addTerms(*counter->getStart(), offset);
  } else if (llvm::isa<llvm::SCEVAddExpr>(sum)) {
    for (const llvm::SCEV* term : sum.operands()) addTerms(*term, offset);
  } else {
    offset.descends =
        offset.descends || llvm::SCEVExprContains(&sum, std::mem_fn(&llvm::SCEV::isNonConstantNegative));
  }
}

}  // namespace

llvm::SmallVector<Position> shiftsOf(const llvm::GEPOperator& address, const llvm::DataLayout& layout) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
  llvm::APInt constant(64, 0);
  if (!address.collectOffset(layout, 64, variables, constant)) return {{0, 1}};
  constexpr int deepest = 4;
  Positions shifts{{constant.getSExtValue()}};
  for (const auto& [index, scale] : variables)
    shifts = sumsOf(shifts, multiplesOf(index, scale, layout, deepest));
  if (!isRepeated(address)) return shifts;
  Position any;
  for (const Position shift : shifts) any = any + Position{0, std::gcd(shift.offset, shift.stride)};
  return {any};
}

Offset offsetOf(FunctionAnalyses& analyses, const llvm::Value& pointer, const llvm::Instruction& user) {
  llvm::ScalarEvolution& evolution = analyses.evolutionOf(*user.getFunction());
  const llvm::SCEV* const address = evolution.getSCEV(const_cast<llvm::Value*>(&pointer));
  const auto* const base = llvm::dyn_cast<llvm::SCEVUnknown>(evolution.getPointerBase(address));
  if (base == nullptr) return {&pointer, llvm::ConstantRange(llvm::APInt(64, 0))};
  const llvm::SCEV* const distance = evolution.removePointerBase(address);
  Offset offset{base->getValue(), evolution.getSignedRange(distance)};
  addTerms(*distance, offset);
  // ScalarEvolution writes a remainder as a difference with a product, which is neither a step nor a descent.
  const llvm::Value* start = &pointer;
  bool ascends = true;
  for (; llvm::isa<llvm::GEPOperator>(start);
       start = llvm::cast<llvm::GEPOperator>(start)->getPointerOperand()) {
    const auto& step = llvm::cast<llvm::GEPOperator>(*start);
    for (const Position shift : shiftsOf(step, user.getDataLayout()))
      offset.longestStep = std::max<std::uint64_t>(offset.longestStep, shift.stride);
    ascends =
        ascends && llvm::all_of(step.indices(), [&](const llvm::Value* index) {
          return llvm::isa<llvm::Constant>(index) || llvm::isKnownNonNegative(index, user.getDataLayout());
        });
  }
  if (ascends && start == offset.base) offset.descends = false;

  // A loop that tests at its top reaches one more value than its body sees.
  const auto* const counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(distance);
  if (counter == nullptr || offset.range.isFullSet() || offset.range.isSignWrappedSet()) return offset;
  const llvm::Loop& loop = *counter->getLoop();
  const auto* const step = llvm::dyn_cast<llvm::SCEVConstant>(counter->getStepRecurrence(evolution));
  if (step != nullptr && step->getAPInt().isStrictlyPositive() &&
      loop.getExitingBlock() == loop.getHeader() && loop.contains(&user) &&
      user.getParent() != loop.getHeader() && offset.range.isSizeLargerThan(step->getAPInt().getZExtValue()))
    offset.range = {offset.range.getLower(), offset.range.getUpper() - step->getAPInt()};
  return offset;
}

}  // namespace skelc
