#include "lowering/Updates.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace skelc {
namespace {

using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
using llvm::CmpInst;
using llvm::Instruction;
using llvm::Value;
using Operation = Accumulation::Kind;
using Updates = llvm::SmallVector<Update>;

/// For `operand <predicate> previous ? operand : previous`.
std::optional<Operation> extremumOf(CmpInst::Predicate predicate) {
  switch (CmpInst::getStrictPredicate(predicate)) {
    case CmpInst::ICMP_SLT: return Operation::signedMin;
    case CmpInst::ICMP_SGT: return Operation::signedMax;
    case CmpInst::ICMP_ULT:
    case CmpInst::FCMP_OLT: return Operation::min;
    case CmpInst::ICMP_UGT:
    case CmpInst::FCMP_OGT: return Operation::max;
    // These replace a NaN, as fmin and fmax do.
    case CmpInst::FCMP_ULT: return Operation::fmin;
    case CmpInst::FCMP_UGT: return Operation::fmax;
    default: return std::nullopt;
  }
}

class Rewriter {
 public:
  Rewriter(llvm::StoreInst& store, Operation kind, const UpdatedMemory& memory)
      : kind_(kind),
        memory_(memory),
        type_(memory.type),
        layout_(store.getDataLayout()),
        builder_(store.getContext(), llvm::InstSimplifyFolder(layout_)) {
    builder_.SetCurrentDebugLocation(store.getDebugLoc());
  }

  /// An integer that is wider than the memory counts by its low bits, and a narrower one as unsigned. For a
  /// minimum or maximum, the high bits must only extend the low ones.
  std::optional<Updates> of(Value& value) {
    if (memory_.holds(value)) return Updates();
    if (isAbsorbing(value)) return Updates{{fitted(&value)}};
    auto* const instruction = llvm::dyn_cast<Instruction>(&value);
    if (instruction == nullptr) return std::nullopt;
    // A value that is met again while it is being rewritten comes round a loop, and fails.
    if (const auto [known, isNew] = known_.try_emplace(instruction); !isNew) return known->second;
    std::optional<Updates> updates = ofCast(*instruction);
    if (!updates) updates = ofComparison(*instruction);
    if (!updates) updates = ofOperation(*instruction);
    if (!updates) updates = ofChoice(*instruction);
    return known_[instruction] = updates;
  }

 private:
  [[nodiscard]] bool isExtremum() const { return kind_ >= Operation::min; }
  [[nodiscard]] bool isSigned() const {
    return kind_ == Operation::signedMin || kind_ == Operation::signedMax;
  }
  [[nodiscard]] unsigned bits() const { return type_->getPrimitiveSizeInBits(); }

  Value* fitted(Value* operand) {
    return type_->isIntegerTy() ? builder_.CreateZExtOrTrunc(operand, type_)
                                : builder_.CreateFPCast(operand, type_);
  }

  /// A constant that is the result whatever the memory held, as zero is for `&`.
  [[nodiscard]] bool isAbsorbing(Value& value) const {
    const llvm::APInt* constant = nullptr;
    if (!match(&value, m_APInt(constant))) return false;
    const llvm::APInt low = constant->zextOrTrunc(bits());
    if (kind_ == Operation::bitAnd) return low.isZero();
    return kind_ == Operation::bitOr && (low.isAllOnes() || (memory_.isBool && low.isOne()));
  }

  [[nodiscard]] Value* neutral(llvm::Type* type) const {
    if (type->isFloatingPointTy()) {
      if (kind_ == Operation::add) return llvm::ConstantFP::getNegativeZero(type);
      if (kind_ == Operation::fmin || kind_ == Operation::fmax) return llvm::ConstantFP::getQNaN(type);
      return llvm::ConstantFP::getInfinity(type, kind_ == Operation::max);
    }
    if (kind_ == Operation::signedMin)
      return llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(bits()));
    if (kind_ == Operation::signedMax)
      return llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits()));
    return kind_ == Operation::bitAnd || kind_ == Operation::min ? llvm::Constant::getAllOnesValue(type)
                                                                 : llvm::Constant::getNullValue(type);
  }

  std::optional<Updates> ofCast(Instruction& cast) {
    // LLVM writes a truncation and a sign extension as two shifts.
    if (isSigned() && cast.getType()->getScalarSizeInBits() > bits()) {
      const auto spare = m_SpecificInt(cast.getType()->getScalarSizeInBits() - bits());
      if (Value* low = nullptr; match(&cast, m_AShr(m_Shl(m_Value(low), spare), spare))) return of(*low);
    }
    if (!llvm::isa<llvm::CastInst>(cast)) return std::nullopt;
    Value& source = *cast.getOperand(0);
    const bool keepsAllBits = cast.getType()->getPrimitiveSizeInBits() >= bits();
    switch (cast.getOpcode()) {
      case Instruction::Trunc:
        if (keepsAllBits || (memory_.isBool && kind_ != Operation::add && !isExtremum())) return of(source);
        // A truncation acts as an `&` that clears the high bits.
        if (kind_ != Operation::bitAnd) return std::nullopt;
        return then(source, *llvm::Constant::getAllOnesValue(cast.getType()), cast);
      case Instruction::SExt:
        return source.getType()->getPrimitiveSizeInBits() >= bits() && (!isExtremum() || isSigned())
                   ? of(source)
                   : std::nullopt;
      case Instruction::ZExt: return isSigned() ? std::nullopt : of(source);
      // Rounding keeps the order of two numbers, but not their sum.
      case Instruction::FPExt: return isExtremum() ? of(source) : std::nullopt;
      case Instruction::FPTrunc:
        if (!keepsAllBits) return std::nullopt;
        return isExtremum() ? of(source) : ofSumInDouble(source);
      default: return std::nullopt;
    }
  }

  /// LLVM writes some operations on bools as comparisons.
  std::optional<Updates> ofComparison(Instruction& instruction) {
    const auto* const test = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    const auto isBit = [&](const Value* side) {
      return llvm::computeKnownBits(side, layout_).countMaxActiveBits() <= 1;
    };
    if (test == nullptr || !test->isEquality() || !memory_.isBool || isExtremum() ||
        kind_ == Operation::add || !test->getOperand(0)->getType()->isIntegerTy() ||
        !llvm::all_of(test->operands(), isBit))
      return std::nullopt;
    const bool differs = test->getPredicate() == CmpInst::ICMP_NE;
    if (differs && match(test->getOperand(1), m_Zero())) return of(*test->getOperand(0));
    for (unsigned side = 0; kind_ == Operation::bitXor && side < 2; ++side) {
      builder_.SetInsertPoint(&instruction);
      Value* const flips = builder_.CreateXor(test->getOperand(1 - side), differs ? 0 : 1);
      if (std::optional<Updates> updates = then(*test->getOperand(side), *flips, instruction)) return updates;
    }
    return std::nullopt;
  }

  /// The terms are added up in double first, as they are in the source, since the float is rounded only once.
  std::optional<Updates> ofSumInDouble(Value& value) {
    Value* narrow = nullptr;
    auto* const sum = llvm::dyn_cast<llvm::BinaryOperator>(&value);
    if (match(&value, m_FPExt(m_Value(narrow)))) {
      std::optional<Updates> updates = of(*narrow);
      if (updates) updates->push_back({neutral(value.getType())});
      return updates;
    }
    const bool subtracts = sum != nullptr && sum->getOpcode() == Instruction::FSub;
    if (sum == nullptr || (!subtracts && sum->getOpcode() != Instruction::FAdd) ||
        !known_.try_emplace(sum).second)
      return std::nullopt;
    for (unsigned side = 0; side < (subtracts ? 1 : 2); ++side) {
      std::optional<Updates> updates = ofSumInDouble(*sum->getOperand(side));
      if (!updates) continue;
      builder_.SetInsertPoint(sum);
      updates->back().operand =
          builder_.CreateBinOp(sum->getOpcode(), updates->back().operand, sum->getOperand(1 - side));
      return updates;
    }
    return std::nullopt;
  }

  /// The updates that make `previous`, followed by one with `operand`.
  std::optional<Updates> then(Value& previous, Value& operand, Instruction& at, bool subtracts = false) {
    std::optional<Updates> updates = of(previous);
    if (!updates || (isExtremum() && !fits(operand))) return std::nullopt;
    builder_.SetInsertPoint(&at);
    Value* next = fitted(&operand);
    if (subtracts) next = type_->isIntegerTy() ? builder_.CreateNeg(next) : builder_.CreateFNeg(next);
    // Sums of integers and bits are exact, so one atomic operation does for several.
    if (type_->isIntegerTy() && !isExtremum() && !updates->empty())
      next = builder_.CreateBinOp(opcode(), updates->pop_back_val().operand, next);
    updates->push_back({next});
    return updates;
  }

  [[nodiscard]] Instruction::BinaryOps opcode() const {
    if (kind_ == Operation::add) return type_->isIntegerTy() ? Instruction::Add : Instruction::FAdd;
    return kind_ == Operation::bitAnd  ? Instruction::And
           : kind_ == Operation::bitOr ? Instruction::Or
                                       : Instruction::Xor;
  }

  /// Returns whether the instruction combines its first two operands as this kind of accumulation does.
  [[nodiscard]] bool isOfKind(Instruction& instruction) const {
    if (const auto* const extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction))
      return isOfKind(extremum->getPredicate(), *extremum);
    if (match(&instruction, m_Intrinsic<llvm::Intrinsic::minnum>())) return kind_ == Operation::fmin;
    if (match(&instruction, m_Intrinsic<llvm::Intrinsic::maxnum>())) return kind_ == Operation::fmax;
    // Adding the top bit flips it, so LLVM writes that sum as an exclusive or.
    const llvm::APInt* flipped = nullptr;
    if (kind_ == Operation::add && match(&instruction, m_Xor(m_Value(), m_APInt(flipped))))
      return flipped->zextOrTrunc(bits()).isSignMask();
    return !isExtremum() && instruction.getOpcode() == opcode();
  }

  std::optional<Updates> ofOperation(Instruction& instruction) {
    if (auto* const choice = llvm::dyn_cast<llvm::SelectInst>(&instruction)) return ofSelect(*choice);
    const unsigned code = instruction.getOpcode();
    if (kind_ == Operation::add && (code == Instruction::Sub || code == Instruction::FSub))
      return then(*instruction.getOperand(0), *instruction.getOperand(1), instruction, true);
    if (!isOfKind(instruction)) return std::nullopt;
    std::optional<Updates> updates =
        then(*instruction.getOperand(0), *instruction.getOperand(1), instruction);
    return updates ? updates : then(*instruction.getOperand(1), *instruction.getOperand(0), instruction);
  }

  /// Unsigned numbers that were widened compare alike as signed ones.
  [[nodiscard]] bool isOfKind(CmpInst::Predicate predicate, const Value& compared) const {
    const bool isWidened =
        type_->isIntegerTy() && !isSigned() && compared.getType()->getPrimitiveSizeInBits() > bits();
    return extremumOf(isWidened ? llvm::ICmpInst::getUnsignedPredicate(predicate) : predicate) == kind_;
  }

  [[nodiscard]] bool fits(const Value& operand) const {
    if (!type_->isIntegerTy()) return true;
    return (isSigned() ? llvm::ComputeMaxSignificantBits(&operand, layout_)
                       : llvm::computeKnownBits(&operand, layout_).countMaxActiveBits()) <= bits();
  }

  /// LLVM may compare small integers in one type, and choose between them in another.
  [[nodiscard]] bool isSameNumber(Value& compared, Value& chosen) const {
    if (&compared == &chosen) return true;
    if (!type_->isIntegerTy() || !compared.getType()->isIntegerTy()) return false;
    const unsigned spare = compared.getType()->getIntegerBitWidth() - bits();
    Value* source = nullptr;
    const bool isExtended =
        isSigned()
            ? match(&compared, m_SExt(m_Value(source))) ||
                  match(&compared, m_AShr(m_Shl(m_Value(source), m_SpecificInt(spare)), m_SpecificInt(spare)))
            : match(&compared, m_ZExt(m_Value(source))) ||
                  match(&compared,
                        m_And(m_Value(source), m_SpecificInt(llvm::maskTrailingOnes<std::uint64_t>(bits()))));
    if (isExtended && source == &chosen) return true;
    // The chosen one may be cut from a wider number, which then must have lost nothing.
    const bool isCut = match(&chosen, m_Trunc(m_Value())) && chosen.getType() == type_;
    Value* const whole = isCut ? llvm::cast<Instruction>(chosen).getOperand(0) : nullptr;
    return isCut && ((isExtended && source == whole && !llvm::isa<llvm::CastInst>(compared)) ||
                     (fits(*whole) && match(&compared, m_TruncOrSelf(m_Specific(whole)))));
  }

  /// If `choice` is between the two values that it compares: the test under which it takes `taken`, one of
  /// them.
  [[nodiscard]] std::optional<CmpInst::Predicate> whenTaken(llvm::SelectInst& choice, Value& taken,
                                                            Value& other) const {
    const auto* const test = llvm::dyn_cast<CmpInst>(choice.getCondition());
    if (test == nullptr || test->getOperand(0)->getType()->getPrimitiveSizeInBits() < bits())
      return std::nullopt;
    const CmpInst::Predicate predicate =
        &taken == choice.getTrueValue() ? test->getPredicate() : test->getInversePredicate();
    for (const unsigned side : {0, 1}) {
      if (isSameNumber(*test->getOperand(side), taken) && isSameNumber(*test->getOperand(1 - side), other))
        return side == 0 ? predicate : CmpInst::getSwappedPredicate(predicate);
    }
    return std::nullopt;
  }

  /// A select that stands for an operation on the memory's contents.
  std::optional<Updates> ofSelect(llvm::SelectInst& choice) {
    Value* const yes = choice.getTrueValue();
    Value* const no = choice.getFalseValue();
    // `c = c || v` and `c = c && v`.
    if (memory_.isBool && isAbsorbing(kind_ == Operation::bitOr ? *yes : *no)) {
      if (auto updates = then(*choice.getCondition(), kind_ == Operation::bitOr ? *no : *yes, choice))
        return updates;
    }
    for (const auto& [operand, previous] : {std::pair(yes, no), std::pair(no, yes)}) {
      const std::optional<CmpInst::Predicate> predicate = whenTaken(choice, *operand, *previous);
      std::optional<Updates> updates =
          predicate && isOfKind(*predicate, *llvm::cast<CmpInst>(choice.getCondition())->getOperand(0))
              ? then(*previous, *operand, choice)
              : std::nullopt;
      if (!updates) continue;
      // `std::min(v, c[k])` takes a NaN `v`, and then whichever value comes next.
      if (CmpInst::isUnordered(*predicate))
        updates->back().dependsOnOrder = builder_.CreateFCmpUNO(operand, operand);
      return updates;
    }
    return std::nullopt;
  }

  /// A choice between updates is an update with a choice of operands.
  std::optional<Updates> ofChoice(Instruction& choice) {
    auto* const phi = llvm::dyn_cast<llvm::PHINode>(&choice);
    if (phi == nullptr && !llvm::isa<llvm::SelectInst>(choice)) return std::nullopt;
    // What an earlier round of a loop loaded may be another element.
    if (phi != nullptr && memory_.startsLoop(*phi->getParent())) return std::nullopt;
    llvm::SmallVector<Updates> options;
    std::size_t longest = 0;
    for (Value* option : llvm::drop_begin(choice.operands(), phi != nullptr ? 0 : 1)) {
      std::optional<Updates> updates = of(*option);
      if (!updates) return std::nullopt;
      longest = std::max(longest, updates->size());
      options.push_back(std::move(*updates));
    }
    builder_.SetInsertPoint(&choice);
    const auto choose = [&](llvm::ArrayRef<Value*> values) -> Value* {
      if (llvm::all_equal(values) && llvm::isa<llvm::Constant>(values[0])) return values[0];
      if (phi == nullptr) return builder_.CreateSelect(choice.getOperand(0), values[0], values[1]);
      llvm::PHINode* const chosen = builder_.CreatePHI(values[0]->getType(), values.size());
      for (const auto [value, block] : llvm::zip(values, phi->blocks())) chosen->addIncoming(value, block);
      return chosen;
    };
    Updates chosen;
    for (std::size_t k = 0; k < longest; ++k) {
      llvm::Type* const type =
          (*llvm::find_if(options, [&](const Updates& each) { return k < each.size(); }))[k]
              .operand->getType();
      llvm::SmallVector<Value*> operands;
      llvm::SmallVector<Value*> tests;
      for (const Updates& option : options) {
        const Update update = k < option.size() ? option[k] : Update{neutral(type)};
        if (update.operand->getType() != type) return std::nullopt;
        operands.push_back(update.operand);
        tests.push_back(update.dependsOnOrder != nullptr ? update.dependsOnOrder : builder_.getFalse());
      }
      chosen.push_back({choose(operands), choose(tests)});
    }
    return chosen;
  }

  Operation kind_;
  const UpdatedMemory& memory_;
  llvm::Type* type_;
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<llvm::InstSimplifyFolder> builder_;
  llvm::DenseMap<const Instruction*, std::optional<Updates>> known_;
};

}  // namespace

std::optional<Updates> updatesFor(llvm::StoreInst& store, Accumulation::Kind kind,
                                  const UpdatedMemory& memory) {
  return Rewriter(store, kind, memory).of(*store.getValueOperand());
}

}  // namespace skelc
