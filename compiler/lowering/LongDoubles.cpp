#include "lowering/LongDoubles.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <array>
#include <cmath>
#include <cstring>

namespace skelc {
namespace {

constexpr unsigned x87Bits = 80;

std::optional<long double> evaluate(llvm::Intrinsic::ID function, llvm::ArrayRef<long double> arguments) {
  switch (function) {
    case llvm::Intrinsic::sqrt: return std::sqrt(arguments[0]);
    case llvm::Intrinsic::exp: return std::exp(arguments[0]);
    case llvm::Intrinsic::exp2: return std::exp2(arguments[0]);
    case llvm::Intrinsic::log: return std::log(arguments[0]);
    case llvm::Intrinsic::log2: return std::log2(arguments[0]);
    case llvm::Intrinsic::log10: return std::log10(arguments[0]);
    case llvm::Intrinsic::sin: return std::sin(arguments[0]);
    case llvm::Intrinsic::cos: return std::cos(arguments[0]);
    case llvm::Intrinsic::tan: return std::tan(arguments[0]);
    case llvm::Intrinsic::asin: return std::asin(arguments[0]);
    case llvm::Intrinsic::acos: return std::acos(arguments[0]);
    case llvm::Intrinsic::atan: return std::atan(arguments[0]);
    case llvm::Intrinsic::pow: return std::pow(arguments[0], arguments[1]);
    default: return std::nullopt;
  }
}

/// skelc runs where the program does, so its own long double is the program's.
llvm::Constant* valueOf(const llvm::IntrinsicInst& call) {
  llvm::SmallVector<long double> arguments;
  for (const llvm::Value* argument : call.args()) {
    const auto* const constant = llvm::dyn_cast<llvm::ConstantFP>(argument);
    if (constant == nullptr) return nullptr;
    const llvm::APInt bits = constant->getValue().bitcastToAPInt();
    std::memcpy(&arguments.emplace_back(), bits.getRawData(), x87Bits / 8);
  }
  const std::optional<long double> result = evaluate(call.getIntrinsicID(), arguments);
  if (!result) return nullptr;
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), &*result, x87Bits / 8);
  return llvm::ConstantFP::get(
      call.getContext(), llvm::APFloat(llvm::APFloat::x87DoubleExtended(), llvm::APInt(x87Bits, words)));
}

}  // namespace

bool computesInLongDouble(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::IntrinsicInst>(instruction) &&
         (instruction.getType()->isX86_FP80Ty() || instruction.getType()->isFP128Ty());
}

bool foldLongDoubles(llvm::Function& function) {
  bool hasFolded = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    llvm::Constant* const value =
        call != nullptr && call->getType()->isX86_FP80Ty() ? valueOf(*call) : nullptr;
    if (value == nullptr) continue;
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
    hasFolded = true;
  }
  return hasFolded;
}

void unrollLongDoubles(llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), computesInLongDouble)) return;
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (const llvm::BasicBlock& block : function) {
    if (llvm::Loop* const loop = loops.getLoopFor(&block);
        loop != nullptr && llvm::any_of(block, computesInLongDouble))
      llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full");
  }
}

}  // namespace skelc
