#include "analysis/Speculation.h"

#include "analysis/Marks.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {

bool mayBeSpeculated(const llvm::Instruction& instruction) {
  // Suppose that the value is poison, and follow the code that always runs after it.
  llvm::SmallPtrSet<const llvm::Value*, 16> poisoned{&instruction};
  llvm::SmallPtrSet<const llvm::BasicBlock*, 4> visited{instruction.getParent()};
  const auto isPoisoned = [&](const llvm::Value* value) { return poisoned.contains(value); };
  const llvm::Instruction* next = instruction.getNextNode();
  for (int budget = 500; budget > 0; --budget) {
    const bool isMark = markOf(*next).has_value();
    const bool hasEffect = llvm::isa<llvm::StoreInst, llvm::ReturnInst>(next) ||
                           (llvm::isa<llvm::CallBase>(next) && next->mayWriteToMemory());
    if (llvm::mustTriggerUB(next, poisoned) || (hasEffect && llvm::any_of(next->operands(), isPoisoned)))
      return false;
    if (llvm::any_of(next->operands(), [&](const llvm::Use& use) {
          return isPoisoned(use) &&
                 (isMark ? use.getOperandNo() == 0
                         : isNeighbour(*next) || coordinateOf(*next) || llvm::propagatesPoison(use));
        }))
      poisoned.insert(next);
    if (!next->isTerminator()) {
      if (!llvm::isGuaranteedToTransferExecutionToSuccessor(next)) return true;
      next = next->getNextNode();
      continue;
    }
    const llvm::BasicBlock* const block = next->getParent()->getSingleSuccessor();
    if (block == nullptr || !visited.insert(block).second) return true;
    // All phis of a block take their values at once.
    llvm::SmallVector<const llvm::Value*> phis;
    for (const llvm::PHINode& phi : block->phis()) {
      if (isPoisoned(phi.getIncomingValueForBlock(next->getParent()))) phis.push_back(&phi);
    }
    poisoned.insert_range(phis);
    next = &*block->getFirstNonPHIIt();
  }
  return true;
}

}  // namespace skelc
