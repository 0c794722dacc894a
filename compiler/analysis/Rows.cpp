#include "analysis/Rows.h"

#include "analysis/Marks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

using llvm::SCEV;
using llvm::Value;

class Row {
 public:
  Row(const llvm::CallBase& mark, const PointsTo& pointsTo, FunctionAnalyses& analyses)
      : mark_(mark),
        pointsTo_(pointsTo),
        evolution_(analyses.evolutionOf(*mark.getFunction())),
        dominators_(analyses.dominatorsOf(*mark.getFunction())),
        element_(expressionOf(*mark.getArgOperand(3))),
        length_(evolution_.getMulExpr(expressionOf(*mark.getArgOperand(2)), element_)) {}

  [[nodiscard]] const SCEV* expressionOf(const Value& value) const {
    return evolution_.getSCEV(const_cast<Value*>(&value));
  }

  /// Returns whether the `size` bytes at `pointer` are in the row whenever `at` runs.
  bool holds(const Value& pointer, const SCEV* size, const llvm::Instruction& at) {
    const auto [base, distance] = split(pointer);
    if (base != &mark_) return holdsEachOption(*base, distance, size);
    if (isIndexBelowLength(pointer, size, at)) return true;
    const auto* const counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(distance);
    return counter != nullptr ? holdsEachRound(*counter, size, at)
                              : holds(distance, evolution_.getAddExpr(distance, size));
  }

  [[nodiscard]] bool isLeftBy(const Value& pointer) const {
    auto [base, distance] = split(pointer);
    if (base != &mark_) return false;
    if (llvm::isa<llvm::SCEVConstant>(distance)) return evolution_.isKnownNegative(distance);
    const auto* const counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(distance);
    if (counter != nullptr && evolution_.isKnownPositive(counter->getOperand(1)))
      distance = counter->getStart();
    // The length is unknown, so these are only known where it cancels.
    return evolution_.isKnownNonNegative(evolution_.getMinusSCEV(distance, length_)) ||
           evolution_.isKnownNonNegative(evolution_.getAddExpr(distance, length_));
  }

 private:
  /// The row, or else the choice or unknown pointer that an address is computed from, and its distance from
  /// that.
  [[nodiscard]] std::pair<const Value*, const SCEV*> split(const Value& pointer) const {
    const SCEV* const address = expressionOf(pointer);
    const auto* const base = llvm::dyn_cast<llvm::SCEVUnknown>(evolution_.getPointerBase(address));
    if (base == nullptr) return {&pointer, evolution_.getZero(length_->getType())};
    const SCEV* const distance = evolution_.removePointerBase(address);
    if (base->getValue() == &mark_ || !markOf(*base->getValue())) return {base->getValue(), distance};
    const auto [outer, rest] = split(*llvm::cast<llvm::CallBase>(base->getValue())->getArgOperand(0));
    return {outer, evolution_.getAddExpr(distance, rest)};
  }

  /// Returns whether `a` exceeds `b` by a constant, or equals it.
  [[nodiscard]] bool isAtLeast(const SCEV* a, const SCEV* b) const {
    const auto* const excess = llvm::dyn_cast<llvm::SCEVConstant>(evolution_.getMinusSCEV(a, b));
    return excess != nullptr && excess->getAPInt().isNonNegative();
  }

  /// A row whose first or last element is read is not empty.
  [[nodiscard]] bool holds(const SCEV* begin, const SCEV* end) const {
    return (isAtLeast(begin, evolution_.getZero(begin->getType())) ||
            isAtLeast(evolution_.getAddExpr(begin, element_), length_)) &&
           (isAtLeast(length_, end) || isAtLeast(element_, end));
  }

  /// A choice among iterators that were read is in the row, as the result of `std::max_element` is.
  bool holdsEachOption(const Value& choice, const SCEV* distance, const SCEV* size) {
    const auto* const phi = llvm::dyn_cast<llvm::PHINode>(&choice);
    if ((phi == nullptr && !llvm::isa<llvm::SelectInst>(choice)) ||
        !isAtLeast(distance, evolution_.getZero(distance->getType())))
      return false;
    size = evolution_.getAddExpr(distance, size);
    if (const auto [earlier, isNew] = chosen_.try_emplace(&choice, size); !isNew)
      return isAtLeast(earlier->second, size);
    const auto& instruction = llvm::cast<llvm::Instruction>(choice);
    return llvm::all_of(instruction.operands(), [&](const llvm::Use& option) {
      return !option->getType()->isPointerTy() ||
             holds(*option, size,
                   phi != nullptr ? *phi->getIncomingBlock(option)->getTerminator() : instruction);
    });
  }

  /// This covers `row.data()[k]` under the condition `k < m.cols()`.
  [[nodiscard]] bool isIndexBelowLength(const Value& pointer, const SCEV* size,
                                        const llvm::Instruction& at) const {
    const auto* const address = llvm::dyn_cast<llvm::GetElementPtrInst>(&unmarked(pointer));
    if (address == nullptr || address->getNumIndices() != 1 ||
        !address->getOperand(1)->getType()->isIntegerTy(64) || !isAtLeast(element_, size))
      return false;
    const SCEV* const index = expressionOf(*address->getOperand(1));
    if (split(pointer).second != evolution_.getMulExpr(index, element_)) return false;
    // LLVM loads the length again after each store.
    return llvm::any_of(llvm::instructions(*at.getFunction()), [&](const llvm::Instruction& length) {
      return isSameValue(length, *mark_.getArgOperand(2), pointsTo_) &&
             evolution_.isKnownPredicateAt(llvm::CmpInst::ICMP_ULT, index, expressionOf(length), &at);
    });
  }

  /// This covers a loop that ends when an iterator reaches another of the same row.
  [[nodiscard]] bool holdsEachRound(const llvm::SCEVAddRecExpr& counter, const SCEV* size,
                                    const llvm::Instruction& at) const {
    const llvm::Loop& loop = *counter.getLoop();
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitingBlocks(exits);
    return llvm::any_of(exits, [&](const llvm::BasicBlock* exit) {
      const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(exit->getTerminator());
      const auto* const test =
          branch != nullptr ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
      if (test == nullptr || !test->getOperand(0)->getType()->isPointerTy() ||
          loop.getLoopLatch() == nullptr || !dominators_.dominates(exit, loop.getLoopLatch()))
        return false;
      const bool goesOnIfTrue = loop.contains(branch->getSuccessor(0));
      const llvm::CmpInst::Predicate goesOn =
          goesOnIfTrue ? test->getPredicate() : test->getInversePredicate();
      return dominators_.dominates({exit, branch->getSuccessor(goesOnIfTrue ? 0 : 1)}, at.getParent()) &&
             (holdsWhile(counter, size, *test->getOperand(0), goesOn, *test->getOperand(1)) ||
              holdsWhile(counter, size, *test->getOperand(1), llvm::CmpInst::getSwappedPredicate(goesOn),
                         *test->getOperand(0)));
    });
  }

  [[nodiscard]] bool holdsWhile(const llvm::SCEVAddRecExpr& counter, const SCEV* size, const Value& moving,
                                llvm::CmpInst::Predicate predicate, const Value& fixed) const {
    const auto [movingBase, iterator] = split(moving);
    const auto [fixedBase, end] = split(fixed);
    const SCEV* const ahead = evolution_.getMinusSCEV(&counter, iterator);
    const auto* const step = llvm::dyn_cast<llvm::SCEVConstant>(counter.getOperand(1));
    if (movingBase != &mark_ || fixedBase != &mark_ || !llvm::isa<llvm::SCEVConstant>(ahead) ||
        step == nullptr || !evolution_.isLoopInvariant(end, counter.getLoop()))
      return false;
    const bool ascends = step->getAPInt().isNonNegative();
    if (predicate != llvm::CmpInst::ICMP_NE &&
        predicate != (ascends ? llvm::CmpInst::ICMP_ULT : llvm::CmpInst::ICMP_UGT))
      return false;
    // Where the iterator stops, less one element or one step of bytes.
    const SCEV* const unit = evolution_.getUMinExpr(element_, evolution_.getConstant(step->getAPInt().abs()));
    const SCEV* const last =
        evolution_.getAddExpr(end, ahead, ascends ? evolution_.getNegativeSCEV(unit) : unit);
    return holds(ascends ? counter.getStart() : last,
                 evolution_.getAddExpr(ascends ? last : counter.getStart(), size));
  }

  const llvm::CallBase& mark_;
  const PointsTo& pointsTo_;
  llvm::ScalarEvolution& evolution_;
  const llvm::DominatorTree& dominators_;
  /// Both of these count bytes.
  const SCEV* element_;
  const SCEV* length_;
  /// The choices that are being shown, each with its size.
  llvm::DenseMap<const Value*, const SCEV*> chosen_;
};

}  // namespace

bool staysInRow(const MemoryAccess& access, const llvm::CallBase& row, const PointsTo& pointsTo,
                FunctionAnalyses& analyses) {
  Row bounds(row, pointsTo, analyses);
  const Value* const length = lengthOf(access);
  return length != nullptr &&
         bounds.holds(*access.pointer, bounds.expressionOf(*length), *access.instruction);
}

bool isPartOfRow(const llvm::CallBase& span, const llvm::CallBase& row, const PointsTo& pointsTo,
                 FunctionAnalyses& analyses) {
  Row bounds(row, pointsTo, analyses);
  return bounds.holds(*span.getArgOperand(1), bounds.expressionOf(*span.getArgOperand(2)), span);
}

bool leavesRow(const MemoryAccess& access, const llvm::CallBase& row, const PointsTo& pointsTo,
               FunctionAnalyses& analyses) {
  return Row(row, pointsTo, analyses).isLeftBy(*access.pointer);
}

}  // namespace skelc
