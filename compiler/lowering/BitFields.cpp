#include "lowering/BitFields.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

namespace skelc {
namespace {

constexpr unsigned widest = 128;

bool isWide(const llvm::Value& value) {
  return value.getType()->isIntegerTy() && value.getType()->getIntegerBitWidth() > widest;
}

llvm::Value* sliceShift(llvm::Instruction& shift, unsigned first, unsigned count);

/// Computes the bits of a wide value from `first` on. Returns null unless it is made with masks and constant
/// shifts, as Clang reads and writes a field.
llvm::Value* slice(llvm::Value& value, unsigned first, unsigned count) {
  if (auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return llvm::ConstantInt::get(value.getContext(), constant->getValue().extractBits(count, first));
  auto* const source = llvm::dyn_cast<llvm::Instruction>(&value);
  if (source == nullptr) return nullptr;
  llvm::IRBuilder<> builder(source);
  llvm::Type* const type = builder.getIntNTy(count);
  if (llvm::isa<llvm::LoadInst>(source)) {
    llvm::Value* const bytes = builder.CreateAlignedLoad(
        builder.getIntNTy(llvm::alignTo(first % 8 + count, 8)),
        builder.CreatePtrAdd(source->getOperand(0), builder.getInt64(first / 8)), llvm::Align());
    return builder.CreateTrunc(builder.CreateLShr(bytes, first % 8), type);
  }
  if (llvm::isa<llvm::ZExtInst>(source) && !isWide(*source->getOperand(0))) {
    llvm::Value* const narrow = source->getOperand(0);
    return first < narrow->getType()->getIntegerBitWidth()
               ? builder.CreateZExtOrTrunc(builder.CreateLShr(narrow, first), type)
               : llvm::Constant::getNullValue(type);
  }
  if (source->isShift()) return sliceShift(*source, first, count);
  if (!source->isBitwiseLogicOp()) return nullptr;
  // The bits that a mask clears must not be read, as they are another field's.
  const auto* const mask = llvm::dyn_cast<llvm::ConstantInt>(source->getOperand(1));
  if (source->getOpcode() == llvm::Instruction::And && mask != nullptr) {
    const unsigned needed = std::max(mask->getValue().extractBits(count, first).getActiveBits(), 1U);
    llvm::Value* const low = needed < count ? slice(value, first, needed) : nullptr;
    if (low != nullptr) return builder.CreateZExt(low, type);
  }
  llvm::Value* const left = slice(*source->getOperand(0), first, count);
  llvm::Value* const right = slice(*source->getOperand(1), first, count);
  return left != nullptr && right != nullptr
             ? builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(source)->getOpcode(), left, right)
             : nullptr;
}

llvm::Value* sliceShift(llvm::Instruction& shift, unsigned first, unsigned count) {
  const auto* const amount = llvm::dyn_cast<llvm::ConstantInt>(shift.getOperand(1));
  if (amount == nullptr) return nullptr;
  const auto by = static_cast<unsigned>(amount->getZExtValue());
  const unsigned width = shift.getType()->getIntegerBitWidth();
  llvm::IRBuilder<> builder(&shift);
  llvm::Type* const type = builder.getIntNTy(count);
  if (shift.getOpcode() == llvm::Instruction::Shl) {
    const unsigned zeros = by - std::min(by, first);
    if (zeros >= count) return llvm::Constant::getNullValue(type);
    llvm::Value* const part = slice(*shift.getOperand(0), first + zeros - by, count - zeros);
    return part != nullptr ? builder.CreateShl(builder.CreateZExt(part, type), zeros) : nullptr;
  }
  const bool isSigned = shift.getOpcode() == llvm::Instruction::AShr;
  if (first + by >= width && !isSigned) return llvm::Constant::getNullValue(type);
  const unsigned from = std::min(first + by, width - 1);
  llvm::Value* const part = slice(*shift.getOperand(0), from, std::min(count, width - from));
  return part != nullptr ? builder.CreateIntCast(part, type, isSigned) : nullptr;
}

/// A store to a field keeps the other bits by a mask, and only the words with a gap in that need to be
/// written.
bool splitStore(llvm::StoreInst& store) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  constexpr unsigned wordBits = 64;
  llvm::Value& value = *store.getValueOperand();
  const llvm::APInt* kept = nullptr;
  if (!match(&value, m_Or(m_And(m_Load(m_Specific(store.getPointerOperand())), m_APInt(kept)), m_Value())))
    return false;
  const unsigned end = llvm::alignTo(kept->getBitWidth() - kept->countl_one(), 8);
  llvm::IRBuilder<> builder(&store);
  for (unsigned first = kept->countr_one() / 8 * 8; first < end; first += wordBits) {
    llvm::Value* const word = slice(value, first, std::min(wordBits, end - first));
    if (word == nullptr) return false;
    builder.CreateAlignedStore(
        word, builder.CreatePtrAdd(store.getPointerOperand(), builder.getInt64(first / 8)), llvm::Align());
  }
  return true;
}

}  // namespace

void splitWideBitFields(llvm::Function& function) {
  llvm::SmallVector<llvm::WeakTrackingVH> unused;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (instruction.getNumOperands() == 0 || !isWide(*instruction.getOperand(0))) continue;
    if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
        store != nullptr && splitStore(*store)) {
      unused.emplace_back(store->getValueOperand());
      store->eraseFromParent();
    } else if (llvm::isa<llvm::TruncInst>(instruction) &&
               instruction.getType()->getIntegerBitWidth() < widest) {
      if (llvm::Value* const field =
              slice(*instruction.getOperand(0), 0, instruction.getType()->getIntegerBitWidth()))
        instruction.replaceAllUsesWith(field);
      unused.emplace_back(&instruction);
    }
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

}  // namespace skelc
