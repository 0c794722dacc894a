#include "lowering/Flatten.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

namespace skelc {
namespace {

/// Keeps the output linear in the input where functions call each other many times over.
constexpr unsigned longestInlined = 1500;
/// Each round follows the function pointers that the last one made constant, which may go in a circle.
constexpr int mostRounds = 8;

}  // namespace

llvm::Function& Flattener::flattenEntry(llvm::Function& entry, llvm::Function* pointee) {
  llvm::ValueToValueMapTy values;
  llvm::Function& copy = *llvm::CloneFunction(&entry, values);
  if (pointee != nullptr) {
    copy.getArg(0)->replaceAllUsesWith(new llvm::GlobalVariable(*entry.getParent(), pointee->getType(), true,
                                                                llvm::GlobalValue::PrivateLinkage, pointee));
  }
  // Kernels pass each element in a variable of its own.
  for (llvm::Argument& argument : copy.args()) argument.addAttr(llvm::Attribute::NoAlias);
  finish(copy);
  return copy;
}

void Flattener::finish(llvm::Function& function) {
  flatten(function);
  if (std::exchange(stages_[&function], Stage::finished) == Stage::finished) return;
  simplifier_.polish(function);
  for (int round = 0; round < mostRounds && inlineCallees(function); ++round) {
    simplifier_.tidy(function);
    simplifier_.polish(function);
  }
  screen_.screenCalls(function);
}

void Flattener::refinish(llvm::Function& entry) {
  simplifier_.tidy(entry);
  stages_[&entry] = Stage::flat;
  finish(entry);
}

void Flattener::flatten(llvm::Function& function) {
  const auto [stage, isNew] = stages_.try_emplace(&function, Stage::started);
  if (!isNew) {
    if (stage->second == Stage::started) recursive_.insert(&function);
    return;
  }
  screen_.screenBody(function);
  int round = 0;
  do {
    const bool inlined = inlineCallees(function);
    if (!inlined && round > 0) break;
    simplifier_.tidy(function);
  } while (++round < mostRounds);
  findConstantStatics(function);
  stages_[&function] = Stage::flat;
}

/// C libraries often leave `const` off a table inside a function.
void Flattener::findConstantStatics(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Value* operand : instruction.operands()) {
      auto* const variable = llvm::dyn_cast<llvm::GlobalVariable>(operand->stripInBoundsConstantOffsets());
      const Symbol* const symbol = variable != nullptr ? symbols_.find(variable->getName()) : nullptr;
      if (symbol == nullptr || !symbol->isConfined || variable->isConstant() || !variable->hasInitializer())
        continue;
      llvm::GlobalStatus uses;
      const bool escapes = llvm::GlobalStatus::analyzeGlobal(variable, uses);
      if (!escapes && uses.StoredType == llvm::GlobalStatus::NotStored) variable->setConstant(true);
    }
  }
}

bool Flattener::inlineCallees(llvm::Function& function) {
  screen_.screenCalls(function);
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr &&
        !call->getCalledFunction()->isDeclaration())
      calls.push_back(call);
  }
  bool inlined = false;
  for (llvm::CallInst* call : calls) {
    llvm::Function& callee = *call->getCalledFunction();
    flatten(callee);
    if (&callee == &function || recursive_.contains(&callee) || callee.getInstructionCount() > longestInlined)
      continue;
    llvm::InlineFunctionInfo info;
    inlined |= llvm::InlineFunction(*call, info, false, nullptr, false).isSuccess();
  }
  return inlined;
}

}  // namespace skelc
