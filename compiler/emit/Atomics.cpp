#include "analysis/Accumulations.h"
#include "emit/Expressions.h"
#include "model/Text.h"

#include <llvm/IR/Instructions.h>

namespace skelc {

std::string spellAtomic(const llvm::Instruction& atomic, Values& values) {
  const auto operand = [&](unsigned k) { return values.of(*atomic.getOperand(k)); };
  const auto on = [](const llvm::Type& type, llvm::AtomicOrdering ordering) {
    if (type.getPrimitiveSizeInBits() > 64) refuseSpelling("an atomic operation on more than 64 bits");
    return format("Atomic<{0}, {1}>::", typeName(type), llvm::isStrongerThanMonotonic(ordering));
  };
  if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&atomic))
    return format("{0}read({1})", on(*load->getType(), load->getOrdering()), operand(0));
  if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&atomic))
    return format("{0}exchange({1}, {2})", on(*store->getAccessType(), store->getOrdering()), operand(1),
                  operand(0));
  if (const auto* const swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    return format("{0}compareExchange({1}, {2}, {3})", on(*swap->getAccessType(), swap->getMergedOrdering()),
                  operand(0), operand(1), operand(2));
  }
  const auto& update = llvm::cast<llvm::AtomicRMWInst>(atomic);
  const std::optional<Accumulation::Kind> kind = operationOf(update);
  if (!kind && update.getOperation() != llvm::AtomicRMWInst::Xchg)
    refuseSpelling(
        format("the atomic operation '{0}'", llvm::AtomicRMWInst::getOperationName(update.getOperation())));
  return format("{0}{1}({2}, {3})", on(*update.getType(), update.getOrdering()),
                kind ? format("fetch<Accumulation::{0}>", nameOf(*kind)) : "exchange", operand(0),
                operand(1));
}

}  // namespace skelc
