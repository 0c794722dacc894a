#include "lowering/Contraction.h"

#include "lowering/Passes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

using llvm::Instruction;

bool isSum(const llvm::Value* value) {
  const auto* const sum = llvm::dyn_cast<Instruction>(value);
  return sum != nullptr && (sum->getOpcode() == Instruction::FAdd || sum->getOpcode() == Instruction::FSub);
}

/// A product that is needed for itself anyway is not worth computing twice.
Instruction* fusible(llvm::Value* value) {
  auto* const product = llvm::dyn_cast<Instruction>(value);
  return product != nullptr && product->getOpcode() == Instruction::FMul &&
                 llvm::all_of(product->users(), isSum)
             ? product
             : nullptr;
}

void fuseProducts(llvm::Function& function) {
  std::vector<Instruction*> sums;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (isSum(&instruction) && instruction.getOperand(0) != instruction.getOperand(1))
      sums.push_back(&instruction);
  }
  // Decided before anything changes, so that a product's last use is treated as its first was.
  llvm::DenseSet<const llvm::Value*> products;
  for (Instruction* sum : sums) {
    for (llvm::Value* operand : sum->operands()) {
      if (fusible(operand) != nullptr) products.insert(operand);
    }
  }
  for (Instruction* sum : sums) {
    // A product from another block may have been computed once for a whole loop.
    const auto merit = [&](unsigned side) {
      const llvm::Value* const operand = sum->getOperand(side);
      return !products.contains(operand)                                         ? 0
             : llvm::cast<Instruction>(operand)->getParent() == sum->getParent() ? 2
                                                                                 : 1;
    };
    const unsigned side = merit(1) >= merit(0) ? 1 : 0;
    if (!products.contains(sum->getOperand(side))) continue;
    auto* const product = llvm::cast<Instruction>(sum->getOperand(side));
    llvm::IRBuilder<> builder(sum);
    llvm::Value* factor = product->getOperand(0);
    llvm::Value* addend = sum->getOperand(1 - side);
    llvm::Value*& subtracted = side == 1 ? factor : addend;
    if (sum->getOpcode() == Instruction::FSub) subtracted = builder.CreateFNeg(subtracted);
    llvm::Value* const fused = builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {sum->getType()},
                                                       {factor, product->getOperand(1), addend});
    fused->takeName(sum);
    sum->replaceAllUsesWith(fused);
    sum->eraseFromParent();
    if (product->use_empty()) {
      products.erase(product);
      product->eraseFromParent();
    }
  }
}

/// Lets a product that an entry stores as its result fuse with whatever a kernel adds it to.
void releaseResult(llvm::Function& entry) {
  for (Instruction& product : llvm::instructions(entry)) {
    if (product.getOpcode() == Instruction::FMul && product.hasOneUse() &&
        llvm::isa<llvm::StoreInst>(product.user_back())) {
      product.setMetadata(releasedProduct, llvm::MDNode::get(entry.getContext(), {}));
    }
  }
}

}  // namespace

llvm::PreservedAnalyses passes::contract(PassContext& context) {
  if (!context.options.contracts) return llvm::PreservedAnalyses::all();
  for (const llvm::Function* function : context.pointsTo().functions())
    fuseProducts(const_cast<llvm::Function&>(*function));
  if (context.entry.feedsSum) releaseResult(context.root);
  // Only floating-point values have changed, and those hold no pointers.
  return llvm::PreservedAnalyses::none().preserve<PointsToAnalysis>();
}

}  // namespace skelc
