// Recognises `c[k] += v` and its like, as a load, arithmetic and a store, and makes each one atomic
// operation. If anything else used the loaded value, the load remains, and the container counts as read too.
#include "lowering/Passes.h"
#include "lowering/Recogniser.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace skelc {
namespace {

using llvm::Instruction;
using llvm::StoreInst;
using llvm::Value;
using Operation = Accumulation::Kind;

void removeUnusedValues(llvm::Function& function) {
  llvm::SmallVector<llvm::WeakTrackingVH> all;
  for (Instruction& instruction : llvm::instructions(function)) all.emplace_back(&instruction);
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(all);
}

void accumulate(StoreInst& store, Operation kind, const Update& update, SourceChecker& checker) {
  if (update.dependsOnOrder != nullptr &&
      !llvm::PatternMatch::match(update.dependsOnOrder, llvm::PatternMatch::m_Zero())) {
    checker.guard(
        store, *update.dependsOnOrder,
        "this minimum or maximum was given a NaN, which makes its result depend on the order of the "
        "elements; "
        "name the element first, as in std::min(c[k], v), or use std::fmin");
  }
  llvm::Type* const type = update.operand->getType();
  if (type != store.getValueOperand()->getType()) kind = Operation::addDouble;
  llvm::IRBuilder<> builder(&store);
  llvm::CallInst* const call =
      builder.CreateCall(store.getModule()->getOrInsertFunction(
                             accumulatorName(kind, *type), builder.getVoidTy(), builder.getPtrTy(), type),
                         {store.getPointerOperand(), update.operand});
  // No other access may touch the same bytes, so LLVM need not keep any in order with this.
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
}

/// Decides which of the stores that could be accumulations become atomic.
class AtomicChoice {
 public:
  AtomicChoice(llvm::ArrayRef<SharedStore> stores, const Recogniser& recogniser) {
    for (const SharedStore& shared : stores) {
      const std::optional<Operation> kind = recogniser.kindOf(shared);
      if (!kind) continue;
      kinds[shared.store] = *kind;
      for (const Update& update : recogniser.updatesOf(*shared.store, *kind))
        operands_.insert_range(std::array{update.operand, update.dependsOnOrder});
    }
  }

  /// Returns whether other accesses would still conflict with this one's accumulation.
  [[nodiscard]] bool hasConflict(const SharedStore& shared) const {
    const auto commutes = [&](const Instruction* rival) {
      return accumulationOf(*rival) ||
             (kinds.contains(rival) && kinds.lookup(rival) == kinds.lookup(shared.store) &&
              rival->getOperand(0)->getType() == shared.store->getValueOperand()->getType());
    };
    return !llvm::all_of(shared.rivals, commutes) ||
           llvm::any_of(shared.readers, [&](const Instruction* read) { return remains(*read); });
  }

  llvm::MapVector<const Instruction*, Operation> kinds;

 private:
  /// Returns whether anything needs a value once the accumulations have replaced their stores.
  [[nodiscard]] bool remains(const Instruction& read) const {
    llvm::SetVector<const Instruction*> affected;
    affected.insert(&read);
    for (std::size_t k = 0; k < affected.size(); ++k) {
      const Instruction* const value = affected[k];
      if (operands_.contains(value) || value->mayHaveSideEffects() || value->isTerminator()) return true;
      for (const llvm::Use& use : value->uses()) {
        const auto* const user = llvm::cast<Instruction>(use.getUser());
        if (!kinds.contains(user) || use.getOperandNo() != 0) affected.insert(user);
      }
    }
    return false;
  }

  llvm::SmallPtrSet<const Value*, 16> operands_;
};

}  // namespace

llvm::PreservedAnalyses passes::makeAtomic(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  const std::vector<SharedStore> stores = sharedStores(pointsTo, context.analyses, context.entry.maySum);
  if (stores.empty()) return llvm::PreservedAnalyses::all();
  const Recogniser recogniser(stores, pointsTo, context.analyses);
  const AtomicChoice choice(stores, recogniser);
  // A container that is updated in place keeps its loads and stores in their order.
  std::map<unsigned, bool> worksInPlace;
  for (const SharedStore& shared : stores) {
    if (!choice.kinds.contains(shared.store) || !choice.hasConflict(shared)) continue;
    for (const Pointee& place : pointsTo.pointeesOf(*shared.store->getPointerOperand())) {
      if (pointsTo.objects()[place.object].kind == Object::Kind::elements &&
          !worksInPlace.contains(place.object))
        worksInPlace[place.object] = mayWorkInPlace(context.entry, place.object, pointsTo, context.analyses);
    }
  }
  std::vector<StoreInst*> replaced;
  for (const SharedStore& shared : stores) {
    if (!choice.kinds.contains(shared.store) ||
        llvm::any_of(pointsTo.pointeesOf(*shared.store->getPointerOperand()),
                     [&](const Pointee& place) { return worksInPlace[place.object]; }))
      continue;
    const Operation kind = choice.kinds.lookup(shared.store);
    for (const Update& update : recogniser.updatesOf(*shared.store, kind))
      accumulate(*shared.store, kind, update, context.checker);
    replaced.push_back(shared.store);
  }
  for (StoreInst* store : replaced) store->eraseFromParent();
  removeUnusedValues(context.root);
  return llvm::PreservedAnalyses::none();
}

}  // namespace skelc
