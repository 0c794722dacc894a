#include "analysis/Inspection.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/IteratedDominanceFrontier.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

bool isInexact(const llvm::CallBase& call) {
  namespace Intrinsic = llvm::Intrinsic;  // NOLINT(readability-identifier-naming)
  const bool takesReal = call.arg_size() != 0 && call.getArgOperand(0)->getType()->isFloatingPointTy();
  return takesReal && call.getCalledFunction() != nullptr && call.getCalledFunction()->isDeclaration() &&
         !llvm::is_contained(
             {Intrinsic::sqrt, Intrinsic::fabs, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc,
              Intrinsic::round, Intrinsic::rint, Intrinsic::nearbyint, Intrinsic::lround, Intrinsic::minnum,
              Intrinsic::maxnum, Intrinsic::copysign, Intrinsic::fma, Intrinsic::is_fpclass},
             call.getIntrinsicID());
}

/// Works back from the addresses, through the values, the stores and the branches that they depend on.
class InspectionFinder {
 public:
  InspectionFinder(const Entry& entry, const PointsTo& pointsTo, FunctionAnalyses& analyses)
      : entry_(entry),
        pointsTo_(pointsTo),
        dominators_(analyses.dominatorsOf(root_)),
        postDominators_(analyses.postDominatorsOf(pointsTo.root())) {
    pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
      if (access.writes) writers_[place.object].insert(access.instruction);
    });
  }

  Inspection run() {
    pointsTo_.forEachInstruction([&](const llvm::Instruction& instruction) { start(instruction); });
    needGuardingCalls();
    std::size_t done = 0;
    do {
      while (done < needed_.size()) follow(*needed_[done++]);
      needDecidingBranches();
    } while (done < needed_.size() && result_.obstacle.empty());
    if (!result_.obstacle.empty()) return Inspection(result_.obstacle);
    result_.needed.insert_range(needed_);
    result_.readsAfterWrite = readsAfterWrite();
    for (const llvm::BasicBlock& block : root_) {
      if (!needed_.contains(block.getTerminator()))
        result_.shortcuts[&block] = postDominators_.getNode(&block)->getIDom()->getBlock();
    }
    return std::move(result_);
  }

 private:
  void giveUp(const char* obstacle) {
    if (result_.obstacle.empty()) result_.obstacle = obstacle;
  }

  [[nodiscard]] bool leadsToArray(const llvm::Value& value) const {
    return llvm::any_of(pointsTo_.pointeesOf(value), [&](const Pointee& place) {
      return pointsTo_.objects()[place.object].isPointersArray();
    });
  }

  /// The inspection tells pointers apart by their top byte, which an integer does not keep.
  [[nodiscard]] bool passesAddressAsNumber(const llvm::Instruction& instruction) const {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::IntToPtrInst, llvm::CallBase>(instruction))
      return false;
    const auto isAddress = [&](const llvm::Value* value) {
      return value->getType()->isIntegerTy() && leadsToArray(*value);
    };
    return isAddress(&instruction) || llvm::any_of(instruction.operand_values(), isAddress);
  }

  /// What leads to a second access to the same bytes does not matter.
  [[nodiscard]] bool isRepeat(const MemoryAccess& access) const {
    return access.size && llvm::any_of(result_.touches, [&](const auto& earlier) {
             return dominators_.dominates(earlier.first, access.instruction) &&
                    llvm::any_of(earlier.second, [&](const MemoryAccess& touch) {
                      return touch.size >= access.size &&
                             isSameValue(*touch.pointer, *access.pointer, pointsTo_);
                    });
           });
  }

  void start(const llvm::Instruction& instruction) {
    if (passesAddressAsNumber(instruction)) giveUp("it keeps an address in an integer");
    for (const MemoryAccess& access : accessesOf(instruction)) {
      if (!followsPointer(access, pointsTo_)) continue;
      if (instruction.getFunction() != &root_) return giveUp("a recursive or very long function follows it");
      if (lengthOf(access) == nullptr) return giveUp("printf reads a string behind it");
      if (isRepeat(access)) continue;
      result_.touches[&instruction].push_back(access);
      need(*access.pointer);
      need(*lengthOf(access));
      needBlock(*instruction.getParent());
    }
  }

  /// A helper that may fail decides, as a branch does, whether what follows it is touched.
  void needGuardingCalls() {
    for (const llvm::Instruction& instruction : llvm::instructions(root_)) {
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const auto follows = [&](const auto& touch) { return llvm::isPotentiallyReachable(call, touch.first); };
      if (call != nullptr && mayFail(*call) && llvm::any_of(result_.touches, follows)) need(*call);
    }
  }

  [[nodiscard]] bool mayFail(const llvm::CallBase& call) const {
    llvm::SetVector<const llvm::Function*> reached(llvm::from_range, pointsTo_.calleesOf(call));
    for (std::size_t k = 0; k < reached.size(); ++k) {
      for (const llvm::Instruction& step : llvm::instructions(*reached[k])) {
        if (llvm::isa<llvm::UnreachableInst>(step)) return true;
        if (const auto* const inner = llvm::dyn_cast<llvm::CallBase>(&step))
          reached.insert_range(pointsTo_.calleesOf(*inner));
      }
    }
    return false;
  }

  [[nodiscard]] bool mayPrecede(const llvm::Instruction& first, const llvm::Instruction& second) const {
    return first.getFunction() != &root_ || second.getFunction() != &root_ ||
           llvm::isPotentiallyReachable(&first, &second);
  }

  [[nodiscard]] bool readsAfterWrite() const {
    bool found = false;
    pointsTo_.forEachAccess([&](const MemoryAccess& read, const Pointee& place) {
      if (found || read.writes || !result_.sources.contains(place.object)) return;
      for (const auto& [object, writes] : writers_) {
        found = found || (object != place.object && pointsTo_.objects()[object].kind != Object::Kind::local &&
                          llvm::any_of(writes, [&](const llvm::Instruction* write) {
                            return mayPrecede(*write, *read.instruction);
                          }));
      }
    });
    return found;
  }

  /// LLVM reads an element again after a store through another pointer. This finds the value that was stored
  /// in it last.
  const llvm::Value* findStored(const llvm::LoadInst& load) {
    const Pointees& places = pointsTo_.pointeesOf(*load.getPointerOperand());
    if (!llvm::hasSingleElement(places) || load.isAtomic() ||
        pointsTo_.objects()[places.begin()->object].kind != Object::Kind::elements)
      return nullptr;
    const auto& writes = writers_[places.begin()->object];
    const auto* const last = llvm::find_if(writes, [&](const llvm::Instruction* write) {
      const auto liesBetween = [&](const llvm::Instruction* other) {
        return other != write && mayPrecede(*write, *other) && mayPrecede(*other, load);
      };
      return llvm::isa<llvm::StoreInst>(write) && write->getFunction() == &root_ &&
             write->getAccessType() == load.getType() && dominators_.dominates(write, &load) &&
             isSameValue(*write->getOperand(1), *load.getPointerOperand(), pointsTo_) &&
             llvm::none_of(writes, liesBetween);
    });
    if (last == writes.end()) return nullptr;
    result_.sources.insert(places.begin()->object);
    return (*last)->getOperand(0);
  }

  void need(const llvm::Value& value) {
    if (const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(&value))
      needed_.insert(instruction);
  }

  void needBlock(const llvm::BasicBlock& block) { blocks_.insert(const_cast<llvm::BasicBlock*>(&block)); }

  void needDecidingBranches() {
    llvm::ReverseIDFCalculator frontier(const_cast<llvm::PostDominatorTree&>(postDominators_));
    frontier.setDefiningBlocks(blocks_);
    llvm::SmallVector<llvm::BasicBlock*> deciding;
    frontier.calculate(deciding);
    for (const llvm::BasicBlock* block : deciding) need(*block->getTerminator());
  }

  void follow(const llvm::Instruction& instruction) {
    needBlock(*instruction.getParent());
    if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      if (const llvm::Value* const stored = findStored(*load))
        return need(*(result_.forwarded[load] = stored));
    }
    for (const llvm::Value* operand : instruction.operands()) need(*operand);
    if (const auto* const phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      for (const llvm::BasicBlock* from : phi->blocks()) need(*from->getTerminator());
    }
    followMemory(instruction, instruction);
  }

  /// `step` is the instruction, or lies in a function that it calls.
  void followMemory(const llvm::Instruction& instruction, const llvm::Instruction& step) {
    for (const MemoryAccess& access : accessesOf(step)) {
      for (const Pointee& place : pointsTo_.pointeesOf(*access.pointer))
        followAccess(instruction, access, place.object);
    }
    result_.multiplies |= step.getOpcode() == llvm::Instruction::FMul;
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&step);
    if (call == nullptr) return;
    result_.callsMathLibrary |= isInexact(*call);
    for (const llvm::Function* callee : pointsTo_.calleesOf(*call)) {
      if (callee->getName() == "printf") giveUp("that depends on a function that prints");
      if (!entered_.emplace(&instruction, callee).second) continue;
      for (const llvm::Instruction& inner : llvm::instructions(*callee)) followMemory(instruction, inner);
    }
  }

  void followAccess(const llvm::Instruction& instruction, const MemoryAccess& access, unsigned index) {
    const Object& object = pointsTo_.objects()[index];
    if (object.kind == Object::Kind::local) {
      if (!access.writes) needWriters(index);
      return;
    }
    const bool hasWritten = llvm::any_of(
        writers_[index], [&](const llvm::Instruction* write) { return mayPrecede(*write, instruction); });
    if (access.writes || hasWritten) return giveUp("that depends on what the function writes");
    if (object.kind == Object::Kind::supplied ||
        (object.kind == Object::Kind::operand && !isKnownAhead(object)))
      return giveUp("that depends on values that only the skeleton finds");
    if (object.kind == Object::Kind::operand || object.kind == Object::Kind::elements)
      result_.sources.insert(index);
  }

  [[nodiscard]] bool isKnownAhead(const Object& operand) const {
    const Parameter::Role role = pointsTo_.parameterOf(operand).role;
    return entry_.takesOperands() && role != Parameter::Role::result;
  }

  /// A write in a helper stands for every call that stays.
  void needWriters(unsigned local) {
    for (const llvm::Instruction* write : writers_[local]) {
      if (write->getFunction() == &root_) {
        need(*write);
      } else if (llvm::cast<llvm::Instruction>(pointsTo_.objects()[local].value)->getFunction() == &root_) {
        for (const llvm::Instruction& instruction : llvm::instructions(root_)) {
          const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
          if (call != nullptr &&
              !llvm::all_of(pointsTo_.calleesOf(*call), std::mem_fn(&llvm::Function::isDeclaration)))
            need(*call);
        }
      }
    }
  }

  const Entry& entry_;
  const PointsTo& pointsTo_;
  const llvm::Function& root_ = pointsTo_.root();
  const llvm::DominatorTree& dominators_;
  const llvm::PostDominatorTree& postDominators_;
  std::map<unsigned, llvm::SetVector<const llvm::Instruction*>> writers_;
  llvm::SetVector<const llvm::Instruction*> needed_;
  llvm::SmallPtrSet<llvm::BasicBlock*, 16> blocks_;
  std::set<std::pair<const llvm::Instruction*, const llvm::Function*>> entered_;
  Inspection result_;
};

}  // namespace

bool followsPointer(const MemoryAccess& access, const PointsTo& pointsTo) {
  return llvm::any_of(pointsTo.pointeesOf(*access.pointer), [&](const Pointee& place) {
    return pointsTo.objects()[place.object].isPointersArray();
  });
}

Inspection findInspection(const Entry& entry, const PointsTo& pointsTo, FunctionAnalyses& analyses) {
  return InspectionFinder(entry, pointsTo, analyses).run();
}

}  // namespace skelc
