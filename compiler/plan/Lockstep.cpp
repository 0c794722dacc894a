#include "plan/Lockstep.h"

#include "analysis/Marks.h"
#include "lowering/Batching.h"
#include "model/Library.h"
#include "plan/EntryPlan.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

using llvm::Instruction;

/// Each lane would need its own array, or has an effect whose order or count a user may notice.
bool mustRunAlone(const Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return llvm::isa<llvm::AllocaInst>(instruction) || accumulationOf(instruction) || instruction.isAtomic() ||
         (call != nullptr && (call->isIndirectCall() || call->getCalledOperand()->getName() == "printf"));
}

/// A stencil's kernel also runs lanes beyond the edges, on neighbours that are anything.
bool isHarmlessOnAnyWindow(const Instruction& instruction, const Divergence& divergence,
                           const PointsTo& pointsTo) {
  if (!divergence.varying.contains(&instruction)) return true;
  if (llvm::isa<llvm::UnreachableInst>(instruction)) return false;
  if (instruction.isIntDivRem()) {
    const auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
    // The real lanes divide by a divisor that all lanes share, so it is not zero.
    const bool isShared = !divergence.varying.contains(instruction.getOperand(1)) &&
                          !divergence.isMasked(*instruction.getParent());
    return (constant != nullptr ? !constant->isMinusOne() : isShared) || findsCoordinate(instruction);
  }
  // Under a mask, only a place that is always there is safe.
  return llvm::all_of(accessesOf(instruction), [&](const MemoryAccess& access) {
    const llvm::Value& base = *access.pointer->stripInBoundsConstantOffsets();
    const auto* const neighbour = llvm::dyn_cast<llvm::CallBase>(&base);
    if (isNeighbour(base) && !divergence.isMasked(*neighbour->getParent()))
      return !divergence.varying.contains(neighbour->getArgOperand(1)) &&
             !divergence.varying.contains(neighbour->getArgOperand(2));
    if (isNeighbour(base))
      return llvm::isa<llvm::Constant>(neighbour->getArgOperand(1)) &&
             llvm::isa<llvm::Constant>(neighbour->getArgOperand(2));
    return access.size && llvm::all_of(pointsTo.pointeesOf(*access.pointer), [&](const Pointee& place) {
             return place.position.isExact() && pointsTo.sizeOf(place.object) != 0;
           });
  });
}

bool isFlat(const Divergence::Region& region) {
  constexpr unsigned mostCost = 60;
  unsigned cost = 0;
  for (const llvm::BasicBlock* block : region.blocks) {
    for (const Instruction& instruction : *block) {
      cost += costOf(instruction);
      const bool isReal = instruction.getType()->isFloatingPointTy() && !instruction.mayReadOrWriteMemory() &&
                          !callsMathLibrary(instruction);
      if (!isReal &&
          !llvm::isa<llvm::CmpInst, llvm::BranchInst, llvm::PHINode, llvm::SelectInst>(instruction))
        return false;
    }
  }
  return cost <= mostCost && region.exit != nullptr &&
         llvm::isa<llvm::BranchInst>(region.head->getTerminator());
}

/// Whether the innermost loops read a table that all elements walk together, and spend much of their time on
/// it.
bool sharesWork(const Divergence& divergence, const PointsTo& pointsTo) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(pointsTo.root()));
  const llvm::LoopInfo loops(dominators);
  unsigned all = 0;
  unsigned shared = 0;
  bool loads = false;
  for (const Instruction& instruction : llvm::instructions(pointsTo.root())) {
    const llvm::Loop* const loop = loops.getLoopFor(instruction.getParent());
    if (loop == nullptr || !loop->isInnermost() ||
        llvm::isa<llvm::GetElementPtrInst, llvm::PHINode>(instruction))
      continue;
    all += costOf(instruction);
    if (divergence.varying.contains(&instruction)) continue;
    shared += costOf(instruction);
    // A load from one fixed place is of a capture, not of a table.
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    loads |= load != nullptr && llvm::any_of(pointsTo.pointeesOf(*load->getPointerOperand()),
                                             [](const Pointee& place) { return !place.position.isExact(); });
  }
  return loads && 5 * shared >= all;
}

}  // namespace

bool isTooLargeForLanes(const Parameter& parameter) {
  constexpr std::uint64_t largest = 64;
  return parameter.role != Parameter::Role::uniform && parameter.type.size > largest;
}

bool isSquareRoot(const Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt;
}

bool choosesAmongResults(const Instruction& instruction) {
  return llvm::isa<llvm::SelectInst>(instruction) && instruction.getType()->isFloatingPointTy() &&
         llvm::any_of(llvm::drop_begin(instruction.operand_values()), [](const llvm::Value* option) {
           return option->hasOneUse() && llvm::isa<llvm::BinaryOperator, llvm::IntrinsicInst>(option);
         });
}

bool callsMathLibrary(const Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return false;
  const llvm::StringRef name = llvm::isa<llvm::IntrinsicInst>(call)
                                   ? llvm::Intrinsic::getBaseName(call->getIntrinsicID()).split('.').second
                                   : call->getCalledOperand()->getName();
  return isMathFunction(name) &&
         !llvm::is_contained({"sqrt", "fabs", "copysign", "fma", "floor", "ceil", "trunc"}, name);
}

std::optional<LockstepPlan> planLockstep(const Entry& entry, const LoweredEntry& lowered, bool loops) {
  constexpr unsigned longest = 3000;
  const PointsTo& pointsTo = *lowered.pointsTo;
  const auto instructions = llvm::instructions(pointsTo.root());
  const bool isVectorisable = llvm::none_of(instructions, callsMathLibrary);
  const bool gathers = llvm::any_of(instructions, [&](const Instruction& instruction) {
    return llvm::isa<llvm::LoadInst>(instruction) &&
           readsContainer(llvm::cast<llvm::LoadInst>(instruction), pointsTo);
  });
  if (!llvm::hasSingleElement(pointsTo.functions()) || pointsTo.root().getInstructionCount() > longest ||
      !lowered.argBlock.shadows.empty() || llvm::any_of(entry.parameters, isTooLargeForLanes) ||
      llvm::any_of(instructions, mustRunAlone))
    return std::nullopt;

  std::optional<Divergence> divergence = findDivergence(pointsTo);
  if (!divergence || (entry.window && !llvm::all_of(instructions, [&](const Instruction& instruction) {
                        return isHarmlessOnAnyWindow(instruction, *divergence, pointsTo);
                      })))
    return std::nullopt;
  LockstepPlan plan{*divergence, loops && sharesWork(*divergence, pointsTo)};
  for (const Divergence::Region& region : plan.regions) {
    if (isFlat(region)) plan.flatRegions.insert(region.head);
  }
  plan.needsLanes =
      isVectorisable && (!plan.flatRegions.empty() || llvm::any_of(instructions, isSquareRoot) ||
                         llvm::any_of(instructions, choosesAmongResults));
  return gathers || loops || plan.needsLanes ? std::optional(plan) : std::nullopt;
}

}  // namespace skelc
