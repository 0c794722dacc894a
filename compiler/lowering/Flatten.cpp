#include "lowering/Flatten.h"

#include "analysis/Marks.h"
#include "lowering/LongDoubles.h"
#include "lowering/Passes.h"
#include "lowering/Vectors.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/GlobalStatus.h>

namespace skelc {
namespace {

/// Keeps the output linear in the input where functions call each other many times over.
constexpr unsigned longestInlined = 1500;
/// How far an entry may grow by several copies of a longer function.
constexpr unsigned longestWithCopies = 30000;
/// Each round follows the function pointers that the last one made constant, which may go in a circle.
constexpr int mostRounds = 8;

std::vector<llvm::CallInst*> callsOfBodies(llvm::Function& function) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr &&
        !call->getCalledFunction()->isDeclaration())
      calls.push_back(call);
  }
  return calls;
}

bool inlineCall(llvm::CallInst& call) {
  llvm::InlineFunctionInfo info;
  return llvm::InlineFunction(call, info, false, nullptr, false).isSuccess();
}

}  // namespace

llvm::Function& copyOfEntry(llvm::Function& entry, llvm::Function* pointee) {
  llvm::ValueToValueMapTy values;
  llvm::Function& copy = *llvm::CloneFunction(&entry, values);
  if (pointee != nullptr) {
    copy.getArg(0)->replaceAllUsesWith(new llvm::GlobalVariable(*entry.getParent(), pointee->getType(), true,
                                                                llvm::GlobalValue::PrivateLinkage, pointee));
  }
  // Kernels pass each element in a variable of its own.
  for (llvm::Argument& argument : copy.args()) argument.addAttr(llvm::Attribute::NoAlias);
  return copy;
}

void Flattener::finish(llvm::Function& function) {
  flatten(function);
  if (std::exchange(stages_[&function], Stage::finished) == Stage::finished) return;
  simplify(function, &Simplifier::polish);
  for (int round = 0; round < mostRounds && inlineCallees(function); ++round) {
    simplify(function, &Simplifier::tidy);
    simplify(function, &Simplifier::polish);
  }
  checker_.checkCalls(function);
  checker_.checkArithmetic(function);
}

void Flattener::refinish(llvm::Function& entry) {
  simplify(entry, &Simplifier::tidy);
  stages_[&entry] = Stage::flat;
  finish(entry);
}

bool Flattener::inlineLongCallees(llvm::Function& entry,
                                  llvm::function_ref<bool(const llvm::Function&)> isWanted, bool mayCopy) {
  llvm::MapVector<llvm::Function*, std::vector<llvm::CallInst*>> callsOf;
  for (llvm::CallInst* call : callsOfBodies(entry)) callsOf[call->getCalledFunction()].push_back(call);
  bool inlined = false;
  for (const auto& [callee, calls] : callsOf) {
    const bool fits =
        entry.getInstructionCount() + calls.size() * callee->getInstructionCount() <= longestWithCopies;
    if (recursive_.contains(callee) || !(calls.size() == 1 || (mayCopy && fits)) || !isWanted(*callee))
      continue;
    for (llvm::CallInst* call : calls) inlined |= inlineCall(*call);
  }
  if (inlined) refinish(entry);
  return inlined;
}

void Flattener::simplify(llvm::Function& function, void (Simplifier::*pipeline)(llvm::Function&)) {
  removeIdleMarks(function);
  do {
    (simplifier_.*pipeline)(function);
  } while (removeIdleMarks(function) || foldLongDoubles(function) || splitLaneJoins(function));
}

void Flattener::flatten(llvm::Function& function) {
  const auto [stage, isNew] = stages_.try_emplace(&function, Stage::started);
  if (!isNew) {
    if (stage->second == Stage::started) recursive_.insert(&function);
    return;
  }
  checker_.checkBody(function);
  int round = 0;
  do {
    const bool inlined = inlineCallees(function);
    if (!inlined && round > 0) break;
    simplify(function, &Simplifier::tidy);
  } while (++round < mostRounds);
  checker_.reduceThrower(function);
  unrollLongDoubles(function);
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
  checker_.checkCalls(function);
  bool inlined = false;
  for (llvm::CallInst* call : callsOfBodies(function)) {
    llvm::Function& callee = *call->getCalledFunction();
    flatten(callee);
    if (&callee == &function || recursive_.contains(&callee) || callee.getInstructionCount() > longestInlined)
      continue;
    inlined |= inlineCall(*call);
  }
  return inlined;
}

llvm::PreservedAnalyses passes::flatten(PassContext& context) {
  context.flattener.finish(context.root);
  return llvm::PreservedAnalyses::none();
}

llvm::PreservedAnalyses passes::inlineContainerUsers(PassContext& context) {
  for (bool hasChanged = false;; hasChanged = true) {
    const PointsTo& pointsTo = context.pointsTo();
    llvm::DenseSet<const llvm::Function*> users;
    bool writes = false;
    pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
      const Object::Kind kind = pointsTo.objects()[place.object].kind;
      if (kind != Object::Kind::elements && !(kind == Object::Kind::host && access.writes)) return;
      // What a function touches behind a pointer can only be inspected in the entry itself.
      writes = writes || access.writes || pointsTo.objects()[place.object].isPointersArray();
      for (const llvm::Instruction* step : pointsTo.pathTo(*access.instruction))
        users.insert(step->getFunction());
    });
    const auto isUser = [&](const llvm::Function& callee) { return users.contains(&callee); };
    if (!context.flattener.inlineLongCallees(context.root, isUser, writes)) return changedIf(hasChanged);
    context.invalidate();
  }
}

}  // namespace skelc
