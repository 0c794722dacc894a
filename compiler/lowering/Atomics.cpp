// Keeps only those of the user's atomic operations that need to be, and only the fences that can matter.
#include "lowering/Passes.h"
#include "lowering/Touches.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace skelc {
namespace {

struct AtomicAccess {
  llvm::Instruction* instruction;
  unsigned object;
  /// Of a host object. In a container, all accesses may meet.
  ByteRange bytes;
  bool writes;
};

void setOrdering(llvm::Instruction& atomic, llvm::AtomicOrdering ordering) {
  if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) load->setOrdering(ordering);
  if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&atomic)) store->setOrdering(ordering);
  if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic)) update->setOrdering(ordering);
  if (auto* const swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    swap->setSuccessOrdering(ordering);
    swap->setFailureOrdering(ordering);
  }
}

void makePlain(llvm::Instruction& atomic) {
  if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic)) {
    llvm::lowerAtomicRMWInst(update);
  } else if (auto* const swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    llvm::lowerAtomicCmpXchgInst(swap);
  } else {
    setOrdering(atomic, llvm::AtomicOrdering::NotAtomic);
  }
}

void turnDifferenceIntoSum(llvm::AtomicRMWInst& update) {
  using llvm::AtomicRMWInst;
  if (update.getOperation() != AtomicRMWInst::Sub && update.getOperation() != AtomicRMWInst::FSub) return;
  llvm::IRBuilder<> builder(&update);
  const bool isReal = update.isFloatingPointOperation();
  update.setOperand(
      1, isReal ? builder.CreateFNeg(update.getValOperand()) : builder.CreateNeg(update.getValOperand()));
  update.setOperation(isReal ? AtomicRMWInst::FAdd : AtomicRMWInst::Add);
}

bool commute(const llvm::Instruction& a, const llvm::Instruction& b) {
  const std::optional<Accumulation> first = accumulationOf(a);
  const std::optional<Accumulation> second = accumulationOf(b);
  return first && second && first->kind == second->kind && first->type == second->type;
}

bool isInLoop(const llvm::Instruction& instruction, const PointsTo& pointsTo) {
  return instruction.getFunction() != &pointsTo.root() ||
         llvm::any_of(llvm::successors(instruction.getParent()), [&](const llvm::BasicBlock* next) {
           return llvm::isPotentiallyReachable(next, instruction.getParent());
         });
}

class AtomicSorter {
 public:
  explicit AtomicSorter(const PointsTo& pointsTo) : pointsTo_(pointsTo) {
    pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
      if (!access.instruction->isAtomic()) return;
      const bool isHosts = pointsTo.objects()[place.object].kind == Object::Kind::host;
      all_.push_back({const_cast<llvm::Instruction*>(access.instruction), place.object,
                      isHosts ? bytesAt(access, place, pointsTo) : ByteRange{0, 1}, access.writes});
    });
    pointsTo.forEachInstruction(
        [&](const llvm::Instruction& instruction) { hasFence_ |= llvm::isa<llvm::FenceInst>(instruction); });
  }

  /// Returns whether there were any atomic operations.
  bool run(bool isIndependent) {
    for (const AtomicAccess& access : all_) {
      if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(access.instruction))
        turnDifferenceIntoSum(*update);
    }
    llvm::SetVector<llvm::Instruction*> plain;
    llvm::SetVector<llvm::Instruction*> ordered;
    for (const AtomicAccess& access : all_) {
      if (isUnshared(*access.instruction)) {
        plain.insert(access.instruction);
      } else if (meets(access, [&](const AtomicAccess& other) {
                   return !commute(*access.instruction, *other.instruction);
                 })) {
        ordered.insert(access.instruction);
      }
    }
    // One operation for each call has nothing to be in order with, unless it guards plain accesses.
    const bool needsFences =
        ordered.size() > 1 || isIndependent || (!ordered.empty() && isInLoop(*ordered.front(), pointsTo_));
    for (llvm::Instruction* atomic : ordered) {
      if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(atomic)) update->setVolatile(true);
      if (hasFence_) setOrdering(*atomic, llvm::AtomicOrdering::SequentiallyConsistent);
      if (!needsFences) setOrdering(*atomic, llvm::AtomicOrdering::Monotonic);
    }
    for (llvm::Instruction* atomic : plain) makePlain(*atomic);
    return !all_.empty();
  }

 private:
  bool meets(const AtomicAccess& access, llvm::function_ref<bool(const AtomicAccess&)> counts) const {
    return llvm::any_of(all_, [&](const AtomicAccess& other) {
      return other.object == access.object && other.bytes.overlaps(access.bytes) && counts(other);
    });
  }

  /// Other entries share a helper, and may pass it something else.
  [[nodiscard]] bool isUnshared(const llvm::Instruction& atomic) const {
    return atomic.getFunction() == &pointsTo_.root() && llvm::all_of(all_, [&](const AtomicAccess& access) {
             const Object::Kind kind = pointsTo_.objects()[access.object].kind;
             return access.instruction != &atomic || kind == Object::Kind::local ||
                    kind == Object::Kind::operand || !meets(access, std::mem_fn(&AtomicAccess::writes));
           });
  }

  const PointsTo& pointsTo_;
  std::vector<AtomicAccess> all_;
  bool hasFence_ = false;
};

}  // namespace

llvm::PreservedAnalyses passes::lowerAtomics(PassContext& context) {
  return context.simplifyIf(AtomicSorter(context.pointsTo()).run(context.entry.isIndependent));
}

}  // namespace skelc
