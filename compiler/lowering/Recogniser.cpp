#include "lowering/Recogniser.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

using llvm::Instruction;
using llvm::StoreInst;
using llvm::Value;
using Operation = Accumulation::Kind;
using Instructions = llvm::SmallPtrSet<const Instruction*, 32>;

/// Returns the accumulations that the store could be. There are none if a device cannot make it atomic.
llvm::SmallVector<Operation> operationsOn(const StoreInst& store) {
  using enum Operation;
  const llvm::Type& type = *store.getValueOperand()->getType();
  if (store.getAlign().value() * 8 < type.getPrimitiveSizeInBits()) return {};
  if (type.isFloatTy() || type.isDoubleTy()) return {add, min, max, fmin, fmax};
  if (!type.isIntegerTy() || !llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntegerBitWidth())) return {};
  return {add, bitAnd, bitOr, bitXor, min, max, signedMin, signedMax};
}

/// What may run after `start`, or before it, with no run of `barrier` in between.
Instructions reachedFrom(const Instruction& start, const Instruction& barrier, bool forwards) {
  Instructions reached;
  llvm::SmallVector<const Instruction*> pending{&start};
  const auto visit = [&](const Instruction* next) {
    if (next != &barrier && reached.insert(next).second) pending.push_back(next);
  };
  while (!pending.empty()) {
    const Instruction* const at = pending.pop_back_val();
    if (const Instruction* const next = forwards ? at->getNextNode() : at->getPrevNode()) {
      visit(next);
    } else if (forwards) {
      for (const llvm::BasicBlock* block : llvm::successors(at)) visit(&block->front());
    } else {
      for (const llvm::BasicBlock* block : llvm::predecessors(at->getParent())) visit(block->getTerminator());
    }
  }
  return reached;
}

}  // namespace

std::optional<std::int64_t> distanceTo(const Instruction& other, const StoreInst& store,
                                       const PointsTo& pointsTo) {
  const Value* const pointer = llvm::getLoadStorePointerOperand(&other);
  if (pointer == nullptr) return std::nullopt;
  std::int64_t ours = 0;
  std::int64_t theirs = 0;
  const llvm::DataLayout& layout = store.getDataLayout();
  return isSameValue(*llvm::GetPointerBaseWithConstantOffset(store.getPointerOperand(), ours, layout),
                     *llvm::GetPointerBaseWithConstantOffset(pointer, theirs, layout), pointsTo)
             ? std::optional(theirs - ours)
             : std::nullopt;
}

bool isSamePlace(const Instruction& other, const StoreInst& store, const PointsTo& pointsTo) {
  return distanceTo(other, store, pointsTo) == 0 &&
         llvm::getLoadStoreType(&other) == store.getValueOperand()->getType();
}

std::int64_t bytesOf(const Instruction& access) {
  return static_cast<std::int64_t>(*accessesOf(access).front().size);
}

bool isBeside(const Instruction& other, const StoreInst& store, const PointsTo& pointsTo) {
  const std::optional<std::int64_t> distance = distanceTo(other, store, pointsTo);
  return distance && (*distance >= bytesOf(store) || *distance <= -bytesOf(other));
}

Recogniser::Recogniser(llvm::ArrayRef<SharedStore> stores, const PointsTo& pointsTo,
                       FunctionAnalyses& analyses)
    : pointsTo_(pointsTo), analyses_(analyses) {
  // A store may build on the value of an earlier one, so that one comes first.
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&pointsTo.root())) {
    for (const SharedStore& shared : stores) {
      if (shared.store->getParent() == block) recognise(shared);
    }
  }
}

std::optional<Operation> Recogniser::kindOf(const SharedStore& shared) const {
  const Readings& own = readings_.at(shared.store);
  const auto needsMemory = [&](const Instruction* rival) {
    return readings_.contains(rival) && !llvm::isa<llvm::Constant>(rival->getOperand(0)) &&
           !readings_.at(rival).empty();
  };
  // A constant such as `c[k] &= false` is a plain store, unless its rivals accumulate.
  if (own.empty() || llvm::none_of(shared.rivals, needsMemory)) return std::nullopt;
  for (const Operation kind : llvm::make_first_range(own)) {
    const auto agrees = [&](const Instruction* rival) {
      return !readings_.contains(rival) || readings_.at(rival).contains(kind);
    };
    if (llvm::all_of(shared.rivals, agrees)) return kind;
  }
  return own.begin()->first;
}

void Recogniser::recognise(const SharedStore& shared) {
  StoreInst& store = *shared.store;
  llvm::DenseMap<const Value*, bool> held;
  const auto holds = [&](const Value& value) {
    const auto [known, isNew] = held.try_emplace(&value);
    if (isNew) known->second = isHeldBefore(shared, value);
    return known->second;
  };
  const auto startsLoop = [&](const llvm::BasicBlock& block) { return analyses_.isLoopHeader(block); };
  const UpdatedMemory memory{store.getValueOperand()->getType(), holdsBool(shared), holds, startsLoop};
  Readings readings;
  for (const Operation kind : operationsOn(store)) {
    if (auto updates = updatesFor(store, kind, memory)) readings[kind] = std::move(*updates);
  }
  readings_[&store] = std::move(readings);
}

/// Clang says of each load of a bool that it is zero or one.
bool Recogniser::holdsBool(const SharedStore& shared) {
  if (!shared.store->getValueOperand()->getType()->isIntegerTy(8)) return false;
  return llvm::any_of(llvm::instructions(pointsTo_.root()), [&](const Instruction& load) {
    const llvm::MDNode* const range = load.getMetadata(llvm::LLVMContext::MD_range);
    return range != nullptr && llvm::getConstantRangeFromMetadata(*range).getUnsignedMax().isOne() &&
           llvm::any_of(shared.rivals, [&](const Instruction* rival) {
             return llvm::isa<StoreInst>(rival) &&
                    isSamePlace(load, llvm::cast<StoreInst>(*rival), pointsTo_);
           });
  });
}

bool Recogniser::isHeldBefore(const SharedStore& shared, const Value& value) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&value);
  if (load != nullptr && isSamePlace(*load, *shared.store, pointsTo_) && isUnchangedSince(*load, shared))
    return true;
  // LLVM passes what one accumulation stores straight on to the next.
  return !llvm::isa<llvm::Constant>(value) && llvm::any_of(shared.rivals, [&](const Instruction* earlier) {
    return readings_.contains(earlier) && !readings_.at(earlier).empty() &&
           earlier->getOperand(0) == &value && isSamePlace(*earlier, *shared.store, pointsTo_) &&
           analyses_.dominatorsOf(pointsTo_.root()).dominates(earlier, shared.store) &&
           isUnchangedSince(*earlier, shared);
  });
}

bool Recogniser::isUnchangedSince(const Instruction& start, const SharedStore& shared) {
  const Instructions before = reachedFrom(*shared.store, start, false);
  const auto mayComeBetween = [&](const Instruction* rival) {
    if (rival->getFunction() != start.getFunction()) return true;
    return before.contains(rival) && !isBeside(*rival, *shared.store, pointsTo_) &&
           reachedFrom(start, start, true).contains(rival);
  };
  return llvm::none_of(shared.rivals, mayComeBetween);
}

}  // namespace skelc
