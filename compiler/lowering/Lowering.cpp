#include "lowering/Lowering.h"

#include "lowering/Accumulations.h"
#include "lowering/Batching.h"
#include "lowering/Contraction.h"
#include "lowering/Library.h"
#include "lowering/Rules.h"

#include <llvm/IR/Module.h>

namespace skelc {

LoweredEntry Lowering::lower(const Entry& entry, llvm::StringRef name, llvm::StringRef pointee) {
  llvm::Function& root = flattener_.flattenEntry(*module_.getFunction(name),
                                                 pointee.empty() ? nullptr : module_.getFunction(pointee));
  if (entry.takesWindow && flattener_.simplifier().unrollShortLoops(root)) flattener_.refinish(root);
  LoweredEntry lowered;
  const auto follow = [&] { lowered.reach = std::make_unique<Reach>(root, &entry, symbols_, hooks()); };
  follow();
  if (const std::vector<llvm::StoreInst*> stores = sharedStores(*lowered.reach); !stores.empty()) {
    makeAtomic(stores, *lowered.reach);
    follow();
  }
  lowered.uses = classifyUses(*lowered.reach, tracer_, lowered.refusals);
  if (removeSubscriptMarks(root)) {
    flattener_.refinish(root);
    follow();
  }
  llvm::append_range(lowered.refusals, findRefusals(*lowered.reach, screen_, tracer_));
  if (!lowered.refusals.empty()) return lowered;
  if (batchLoads(root, *lowered.reach, flattener_.simplifier())) follow();
  lowered.image = layOutImage(*lowered.reach, lowered.uses, checks_);
  for (const llvm::Function* function : lowered.reach->functions()) {
    if (contracts_) contract(const_cast<llvm::Function&>(*function));
  }
  if (contracts_ && entry.feedsSum) releaseResult(root);
  return lowered;
}

std::vector<llvm::Function*> Lowering::addressTaken(const HostType& type) const {
  std::vector<llvm::Function*> functions;
  const auto found = symbols_.addressTaken.find(type.signature());
  if (found == symbols_.addressTaken.end()) return functions;
  for (const std::string& name : found->second) {
    if (llvm::Function* const function = module_.getFunction(name)) functions.push_back(function);
  }
  return functions;
}

Reach::Hooks Lowering::hooks() {
  return {[this](llvm::Function& function) { flattener_.finish(function); },
          [this](const HostType& type) {
            std::vector<llvm::Function*> functions = addressTaken(type);
            llvm::erase_if(functions, [this](llvm::Function* function) { return !canRun(*function); });
            return functions;
          }};
}

bool Lowering::canRun(llvm::Function& function) {
  if (function.isDeclaration()) return isMathFunction(function.getName());
  // A function that reaches itself through a pointer is judged by the rest of its body.
  const auto [known, isNew] = canRun_.try_emplace(&function, true);
  if (!isNew) return known->second;
  flattener_.finish(function);
  return known->second = findRefusals(Reach(function, nullptr, symbols_, hooks()), screen_, tracer_).empty();
}

}  // namespace skelc
