#include "lowering/ElementCopies.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

/// Whether the two are the same place in the new object and in the old.
bool mirror(const llvm::Value& target, const llvm::Value& source, const llvm::Function& copier) {
  llvm::APInt inTarget(64, 0);
  llvm::APInt inSource(64, 0);
  const llvm::Value* const to =
      target.stripAndAccumulateConstantOffsets(copier.getDataLayout(), inTarget, true);
  const llvm::Value* const from =
      source.stripAndAccumulateConstantOffsets(copier.getDataLayout(), inSource, true);
  if (inTarget != inSource) return false;
  if (to == copier.getArg(0)) return from == copier.getArg(1);
  const auto* const first = llvm::dyn_cast<llvm::GetElementPtrInst>(to);
  const auto* const second = llvm::dyn_cast<llvm::GetElementPtrInst>(from);
  return first != nullptr && second != nullptr &&
         first->getSourceElementType() == second->getSourceElementType() &&
         llvm::equal(first->indices(), second->indices()) &&
         mirror(*first->getPointerOperand(), *second->getPointerOperand(), copier);
}

bool onlyCopies(const llvm::Instruction& instruction) {
  const llvm::Function& copier = *instruction.getFunction();
  if (const auto* const block = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
    return mirror(*block->getRawDest(), *block->getRawSource(), copier);
  if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(store->getValueOperand());
    return load != nullptr && mirror(*store->getPointerOperand(), *load->getPointerOperand(), copier);
  }
  // A check that fails, such as Eigen's of the alignment, ends the program.
  return !instruction.mayWriteToMemory() || llvm::isAssumeLikeIntrinsic(&instruction) ||
         llvm::isa<llvm::UnreachableInst>(instruction.getParent()->getTerminator());
}

}  // namespace

const llvm::Instruction* findMoreThanCopying(const llvm::Function& copier) {
  const auto all = llvm::instructions(copier);
  const auto found = llvm::find_if_not(all, onlyCopies);
  return found != all.end() ? &*found : nullptr;
}

}  // namespace skelc
