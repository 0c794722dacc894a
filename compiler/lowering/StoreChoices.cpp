// Makes `if (x < least) least = x` store a choice between the two, as `std::min` does.
#include "lowering/Passes.h"
#include "lowering/Recogniser.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

namespace skelc {
namespace {

using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
using llvm::Instruction;
using llvm::StoreInst;
using llvm::Value;

/// C++ compares small integers as ints, and LLVM may widen one with shifts or a mask.
Value* withoutCasts(Value* value) {
  for (Value* source = nullptr;; value = source) {
    if (auto* const cast = llvm::dyn_cast<llvm::CastInst>(value)) {
      source = cast->getOperand(0);
    } else if (!match(value, m_AShr(m_Shl(m_Value(source), m_ConstantInt()), m_ConstantInt())) &&
               !match(value, m_And(m_Value(source), m_LowBitMask()))) {
      return value;
    }
  }
}

/// Returns the load of the store's place that a test compares its value with, if nothing is written after it.
llvm::LoadInst* comparedWith(const StoreInst& store, const Value& condition, Instruction& branch,
                             const PointsTo& pointsTo) {
  const auto* const test = llvm::dyn_cast<llvm::CmpInst>(&condition);
  if (test == nullptr || test->isEquality()) return nullptr;
  const Value* const stored = withoutCasts(store.getOperand(0));
  Value* const left = withoutCasts(test->getOperand(0));
  Value* const right = withoutCasts(test->getOperand(1));
  if (left != stored && right != stored) return nullptr;
  auto* const load = llvm::dyn_cast<llvm::LoadInst>(left == stored ? right : left);
  if (load == nullptr || load->getParent() != branch.getParent() || !isSamePlace(*load, store, pointsTo))
    return nullptr;
  return llvm::none_of(llvm::make_range(load->getIterator(), branch.getIterator()),
                       std::mem_fn(&Instruction::mayWriteToMemory))
             ? load
             : nullptr;
}

/// Returns false if the store is not of that kind.
bool storeChoice(StoreInst& store, const PointsTo& pointsTo) {
  llvm::BasicBlock& block = *store.getParent();
  llvm::BasicBlock* const before = block.getSinglePredecessor();
  auto* const branch =
      before != nullptr ? llvm::dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
  if (branch == nullptr || !branch->isConditional() ||
      llvm::count_if(block, std::mem_fn(&Instruction::mayHaveSideEffects)) != 1)
    return false;
  const bool outcome = branch->getSuccessor(0) == &block;
  llvm::BasicBlock* const after = branch->getSuccessor(outcome ? 1 : 0);
  if (block.getSingleSuccessor() != after || llvm::any_of(after->phis(), [&](const llvm::PHINode& phi) {
        return phi.getIncomingValueForBlock(&block) != phi.getIncomingValueForBlock(before);
      }))
    return false;

  // The comparison may be one of two conditions.
  Value* test = branch->getCondition();
  Value* other = nullptr;
  const bool isPair = outcome ? match(branch->getCondition(), m_LogicalAnd(m_Value(other), m_Value(test)))
                              : match(branch->getCondition(), m_LogicalOr(m_Value(other), m_Value(test)));
  llvm::LoadInst* held = comparedWith(store, *test, *branch, pointsTo);
  if (held == nullptr && isPair) {
    std::swap(test, other);
    held = comparedWith(store, *test, *branch, pointsTo);
  }
  if (held == nullptr) return false;
  Instruction* last = branch;
  // All that the block does to the compared value is to cast it.
  for (Value* value = store.getValueOperand();
       llvm::isa<Instruction>(value) && llvm::cast<Instruction>(value)->getParent() == &block;) {
    auto* const cast = llvm::cast<Instruction>(value);
    value = cast->getOperand(0);
    cast->dropPoisonGeneratingFlags();
    cast->moveBefore(last->getIterator());
    last = cast;
  }
  llvm::IRBuilder<> builder(branch);
  builder.SetCurrentDebugLocation(store.getDebugLoc());
  Value* chosen = store.getValueOperand();
  for (Value* condition : {test, isPair ? other : nullptr}) {
    if (condition != nullptr)
      chosen = builder.CreateSelect(condition, outcome ? chosen : held, outcome ? held : chosen);
  }
  builder.CreateAlignedStore(chosen, held->getPointerOperand(), store.getAlign());
  branch->setCondition(builder.getInt1(!outcome));
  store.eraseFromParent();
  return true;
}

}  // namespace

llvm::PreservedAnalyses passes::storeChoices(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  const auto rewrite = [&](const SharedStore& shared) { return storeChoice(*shared.store, pointsTo); };
  return changedIf(llvm::count_if(sharedStores(pointsTo, context.analyses, context.entry.maySum), rewrite) !=
                   0);
}

}  // namespace skelc
