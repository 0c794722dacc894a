#include "analysis/Accumulations.h"

#include "model/Text.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <array>

namespace skelc {
namespace {

using Operation = Accumulation::Kind;

constexpr llvm::StringLiteral accumulatePrefix = "skel.accumulate.";

}  // namespace

std::optional<Operation> operationOf(const llvm::AtomicRMWInst& atomic) {
  using llvm::AtomicRMWInst;
  switch (atomic.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::FAdd: return Operation::add;
    case AtomicRMWInst::And: return Operation::bitAnd;
    case AtomicRMWInst::Or: return Operation::bitOr;
    case AtomicRMWInst::Xor: return Operation::bitXor;
    case AtomicRMWInst::UMin: return Operation::min;
    case AtomicRMWInst::UMax: return Operation::max;
    case AtomicRMWInst::Min: return Operation::signedMin;
    case AtomicRMWInst::Max: return Operation::signedMax;
    case AtomicRMWInst::FMin: return Operation::fmin;
    case AtomicRMWInst::FMax: return Operation::fmax;
    default: return std::nullopt;
  }
}

llvm::StringRef nameOf(Accumulation::Kind kind) { return spellEnumerator(kind).split("::").second; }

std::optional<Accumulation> accumulationOf(const llvm::Instruction& instruction) {
  if (const auto* const atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    const std::optional<Operation> kind =
        atomic->use_empty() && !atomic->isVolatile() ? operationOf(*atomic) : std::nullopt;
    if (!kind) return std::nullopt;
    return Accumulation{*kind, atomic->getPointerOperand(), atomic->getValOperand(), atomic->getType()};
  }
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  if (!name.consume_front(accumulatePrefix)) return std::nullopt;
  const auto names = enumerators<Operation>();
  const auto kind = static_cast<Operation>(llvm::find(names, "Accumulation::" + name.split('.').first.str()) -
                                           names.begin());
  const llvm::Value* const operand = call->getArgOperand(1);
  return Accumulation{
      kind, call->getArgOperand(0), operand,
      kind == Operation::addDouble ? llvm::Type::getFloatTy(call->getContext()) : operand->getType()};
}

std::optional<std::size_t> sumOf(const llvm::Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || !call->getCalledOperand()->getName().starts_with(sumPrefix)) return std::nullopt;
  return llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue();
}

std::string accumulatorName(Accumulation::Kind kind, const llvm::Type& operand) {
  return format("{0}{1}.{2}{3}", accumulatePrefix, nameOf(kind), operand.isIntegerTy() ? 'i' : 'f',
                operand.getScalarSizeInBits());
}

}  // namespace skelc
