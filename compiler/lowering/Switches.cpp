// LLVM joins tests such as `x == 0 || x == 639` into a switch. This turns a short one back into a branch,
// which the plans for interiors and for lockstep understand.
#include "lowering/Passes.h"

#include <llvm/IR/IRBuilder.h>

namespace skelc {

llvm::PreservedAnalyses passes::splitSwitches(PassContext& context) {
  constexpr unsigned mostCases = 4;
  bool hasChanged = false;
  for (llvm::BasicBlock& block : context.root) {
    auto* const choice = llvm::dyn_cast<llvm::SwitchInst>(block.getTerminator());
    if (choice == nullptr || choice->getNumCases() == 0 || choice->getNumCases() > mostCases) continue;
    llvm::BasicBlock* const target = choice->case_begin()->getCaseSuccessor();
    if (target == choice->getDefaultDest() ||
        llvm::count(llvm::successors(choice), target) != choice->getNumCases())
      continue;
    llvm::IRBuilder<> builder(choice);
    llvm::SmallVector<llvm::Value*> tests;
    for (const auto& option : choice->cases()) {
      if (!tests.empty()) target->removePredecessor(&block, /*KeepOneInputPHIs=*/true);
      tests.push_back(builder.CreateICmpEQ(choice->getCondition(), option.getCaseValue()));
    }
    builder.CreateCondBr(builder.CreateOr(tests), target, choice->getDefaultDest());
    choice->eraseFromParent();
    hasChanged = true;
  }
  return changedIf(hasChanged);
}

}  // namespace skelc
