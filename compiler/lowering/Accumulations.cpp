#include "lowering/Accumulations.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace skelc {
namespace {

using llvm::AtomicRMWInst;
using llvm::Instruction;
using llvm::Value;

/// `result = previous op operand`, in the type of `previous`.
struct Update {
  AtomicRMWInst::BinOp operation;
  Value* previous;
  Value* operand;
  bool subtracts = false;
};

std::optional<AtomicRMWInst::BinOp> extremumOf(llvm::CmpInst::Predicate choosesFirst) {
  using llvm::CmpInst;
  switch (CmpInst::getStrictPredicate(choosesFirst)) {
    case CmpInst::ICMP_SLT: return AtomicRMWInst::Min;
    case CmpInst::ICMP_SGT: return AtomicRMWInst::Max;
    case CmpInst::ICMP_ULT: return AtomicRMWInst::UMin;
    case CmpInst::ICMP_UGT: return AtomicRMWInst::UMax;
    case CmpInst::FCMP_OLT:
    case CmpInst::FCMP_ULT: return AtomicRMWInst::FMin;
    case CmpInst::FCMP_OGT:
    case CmpInst::FCMP_UGT: return AtomicRMWInst::FMax;
    default: return std::nullopt;
  }
}

// LLVM may compare small integers in a wider type, and choose between them in their own.

bool isSignExtension(Value& wide, Value& narrow) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  if (&wide == &narrow || match(&wide, m_SExt(m_Specific(&narrow)))) return true;
  const unsigned added = wide.getType()->getScalarSizeInBits() - narrow.getType()->getScalarSizeInBits();
  Value* source = nullptr;
  return match(&narrow, m_Trunc(m_Value(source))) &&
         match(&wide, m_AShr(m_Shl(m_Specific(source), m_SpecificInt(added)), m_SpecificInt(added)));
}

bool isZeroExtension(Value& wide, Value& narrow) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const std::uint64_t mask =
      llvm::maskTrailingOnes<std::uint64_t>(std::min(narrow.getType()->getScalarSizeInBits(), 64U));
  Value* source = nullptr;
  return match(&wide, m_ZExt(m_Specific(&narrow))) ||
         (match(&narrow, m_Trunc(m_Value(source))) &&
          match(&wide, m_And(m_Specific(source), m_SpecificInt(mask))));
}

/// The operation, with its operands in either order unless it subtracts.
std::optional<Update> stepOf(Value& result) {
  if (auto* const choice = llvm::dyn_cast<llvm::SelectInst>(&result)) {
    const auto* const test = llvm::dyn_cast<llvm::CmpInst>(choice->getCondition());
    if (test == nullptr) return std::nullopt;
    const auto compares = [&](Value* a, Value* b) -> std::optional<llvm::CmpInst::Predicate> {
      const auto both = [&](auto isWidened) {
        return isWidened(*test->getOperand(0), *a) && isWidened(*test->getOperand(1), *b);
      };
      if (both(isSignExtension)) return test->getPredicate();
      if (!both(isZeroExtension)) return std::nullopt;
      return llvm::cast<llvm::ICmpInst>(test)->getUnsignedPredicate();
    };
    std::optional<llvm::CmpInst::Predicate> choosesFirst =
        compares(choice->getTrueValue(), choice->getFalseValue());
    if (const auto swapped = compares(choice->getFalseValue(), choice->getTrueValue());
        swapped && !choosesFirst)
      choosesFirst = llvm::CmpInst::getSwappedPredicate(*swapped);
    const auto operation = choosesFirst ? extremumOf(*choosesFirst) : std::nullopt;
    return operation ? std::optional(Update{*operation, choice->getTrueValue(), choice->getFalseValue()})
                     : std::nullopt;
  }
  auto* const instruction = llvm::dyn_cast<Instruction>(&result);
  const auto step = [&](AtomicRMWInst::BinOp operation, bool subtracts = false) {
    return Update{operation, instruction->getOperand(0), instruction->getOperand(1), subtracts};
  };
  if (const auto* const extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&result))
    return step(*extremumOf(extremum->getPredicate()));
  if (const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&result)) {
    if (call->getIntrinsicID() == llvm::Intrinsic::minnum) return step(AtomicRMWInst::FMin);
    if (call->getIntrinsicID() == llvm::Intrinsic::maxnum) return step(AtomicRMWInst::FMax);
  }
  switch (instruction != nullptr ? instruction->getOpcode() : 0) {
    case Instruction::Add: return step(AtomicRMWInst::Add);
    case Instruction::Sub: return step(AtomicRMWInst::Add, true);
    case Instruction::FAdd: return step(AtomicRMWInst::FAdd);
    case Instruction::FSub: return step(AtomicRMWInst::FAdd, true);
    case Instruction::And: return step(AtomicRMWInst::And);
    case Instruction::Or: return step(AtomicRMWInst::Or);
    case Instruction::Xor: return step(AtomicRMWInst::Xor);
    default: return std::nullopt;
  }
}

class Recogniser {
 public:
  Recogniser(llvm::StoreInst& store, const Reach& reach)
      : store_(store), reach_(reach), before_(contentsBefore()) {}

  /// The steps from what the memory holds to what is stored, if they are all of one kind.
  std::vector<Update> steps() {
    std::vector<Update> steps;
    const llvm::Type& type = *store_.getValueOperand()->getType();
    const bool fits =
        type.isFloatTy() || type.isDoubleTy() ||
        (type.isIntegerTy() && llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntegerBitWidth()));
    if (!fits || store_.getAlign().value() * 8 < type.getPrimitiveSizeInBits() ||
        !trace(*store_.getValueOperand(), steps))
      return {};
    const auto isLikeFirst = [&](const Update& step) {
      // Sums and bits may be computed in a wider type and cut down; an extremum may not.
      const bool isExtremum = !llvm::is_contained({AtomicRMWInst::Add, AtomicRMWInst::FAdd,
                                                   AtomicRMWInst::And, AtomicRMWInst::Or, AtomicRMWInst::Xor},
                                                  step.operation);
      return step.operation == steps.front().operation && (step.operand->getType() == &type || !isExtremum) &&
             (!step.operand->getType()->isIntegerTy(1) || step.operation != AtomicRMWInst::Add);
    };
    return llvm::all_of(steps, isLikeFirst) ? steps : std::vector<Update>();
  }

 private:
  /// The values known to be in the memory just before the store: loaded or stored since anything may have
  /// changed it.
  [[nodiscard]] llvm::SmallPtrSet<const Value*, 2> contentsBefore() const {
    llvm::SmallPtrSet<const Value*, 2> contents;
    constexpr int farthest = 400;
    const Instruction* at = &store_;
    for (int distance = 0; distance < farthest; ++distance) {
      const llvm::BasicBlock* const above = at->getParent()->getSinglePredecessor();
      at = at->getPrevNode() != nullptr ? at->getPrevNode()
           : above != nullptr           ? above->getTerminator()
                                        : nullptr;
      if (at == nullptr) break;
      if (llvm::getLoadStorePointerOperand(at) == store_.getPointerOperand()) {
        contents.insert(llvm::isa<llvm::LoadInst>(at) ? at : at->getOperand(0));
      }
      if (mayChange(*at)) break;
    }
    return contents;
  }

  [[nodiscard]] bool mayChange(const Instruction& instruction) const {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr &&
        (call->getCalledFunction() == nullptr || !call->getCalledFunction()->isDeclaration()))
      return true;
    const llvm::DataLayout& layout = store_.getDataLayout();
    std::int64_t ours = 0;
    const Value* const base =
        llvm::GetPointerBaseWithConstantOffset(store_.getPointerOperand(), ours, layout);
    const auto size = static_cast<std::int64_t>(layout.getTypeStoreSize(store_.getValueOperand()->getType()));
    return llvm::any_of(accessesOf(instruction), [&](const MemoryAccess& access) {
      std::int64_t theirs = 0;
      if (!access.writes) return false;
      if (llvm::GetPointerBaseWithConstantOffset(access.pointer, theirs, layout) == base && access.size) {
        return theirs < ours + size && ours < theirs + static_cast<std::int64_t>(*access.size);
      }
      return llvm::any_of(reach_.pointeesOf(*access.pointer), [&](const Pointee& written) {
        return llvm::any_of(reach_.pointeesOf(*store_.getPointerOperand()),
                            [&](const Pointee& own) { return own.object == written.object; });
      });
    });
  }

  bool trace(Value& value, std::vector<Update>& steps) {
    constexpr std::size_t longest = 8;
    if (before_.contains(&value)) return value.getType() == store_.getValueOperand()->getType();
    if (llvm::isa<llvm::FPTruncInst, llvm::FPExtInst, llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(
            value)) {
      auto& cast = llvm::cast<llvm::CastInst>(value);
      // Narrower than the memory, only a bool loses nothing.
      const auto bits = [](const llvm::Type* type) { return type->getPrimitiveSizeInBits(); };
      const llvm::Type* const stored = store_.getValueOperand()->getType();
      const bool isBool = llvm::isa<llvm::TruncInst>(cast)
                              ? cast.getType()->isIntegerTy(1) && cast.hasNoUnsignedWrap()
                              : false;
      return (bits(cast.getType()) >= bits(stored) || isBool) && trace(*cast.getOperand(0), steps);
    }
    std::optional<Update> step = steps.size() < longest ? stepOf(value) : std::nullopt;
    for (int side = 0; step && side < (step->subtracts ? 1 : 2); ++side) {
      steps.push_back(*step);
      if (trace(*step->previous, steps)) return true;
      steps.pop_back();
      std::swap(step->previous, step->operand);
    }
    return false;
  }

  llvm::StoreInst& store_;
  const Reach& reach_;
  llvm::SmallPtrSet<const Value*, 2> before_;
};

}  // namespace

void makeAtomic(llvm::ArrayRef<llvm::StoreInst*> stores, const Reach& reach) {
  std::vector<std::pair<llvm::StoreInst*, std::vector<Update>>> found;
  for (llvm::StoreInst* store : stores) {
    if (std::vector<Update> steps = Recogniser(*store, reach).steps(); !steps.empty())
      found.emplace_back(store, std::move(steps));
  }
  llvm::SmallVector<llvm::WeakTrackingVH> unused;
  for (const auto& [store, steps] : found) {
    llvm::IRBuilder<> builder(store);
    llvm::Type* const type = store->getValueOperand()->getType();
    for (const Update& step : llvm::reverse(steps)) {
      Value* operand = type->isIntegerTy() ? builder.CreateZExtOrTrunc(step.operand, type)
                                           : builder.CreateFPCast(step.operand, type);
      if (step.subtracts)
        operand = type->isIntegerTy() ? builder.CreateNeg(operand) : builder.CreateFNeg(operand);
      builder.CreateAtomicRMW(step.operation, store->getPointerOperand(), operand, store->getAlign(),
                              llvm::AtomicOrdering::Monotonic);
    }
    unused.emplace_back(store->getValueOperand());
    store->eraseFromParent();
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

std::optional<llvm::StringRef> accumulationOf(const Instruction& instruction) {
  const auto* const atomic = llvm::dyn_cast<AtomicRMWInst>(&instruction);
  if (atomic == nullptr || !atomic->use_empty()) return std::nullopt;
  switch (atomic->getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::FAdd: return "add";
    case AtomicRMWInst::And: return "bitAnd";
    case AtomicRMWInst::Or: return "bitOr";
    case AtomicRMWInst::Xor: return "bitXor";
    case AtomicRMWInst::UMin:
    case AtomicRMWInst::FMin: return "min";
    case AtomicRMWInst::UMax:
    case AtomicRMWInst::FMax: return "max";
    case AtomicRMWInst::Min: return "signedMin";
    case AtomicRMWInst::Max: return "signedMax";
    default: return std::nullopt;
  }
}

}  // namespace skelc
