#include "plan/Separability.h"

#include <skel/detail/contract/kernels.hpp>

#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

/// Widens `bytes` to all that the instruction needs of the accumulators. False if it needs anything but
/// those, the captures and arithmetic.
bool addBytesOf(const llvm::Instruction& instruction, const ArgumentBlock& argBlock, ByteRange& bytes,
                llvm::SmallPtrSetImpl<const llvm::Value*>& seen) {
  if (!seen.insert(&instruction).second) return true;
  for (const MemoryAccess& access : accessesOf(instruction)) {
    if (argBlock.fixed.contains(access.pointer) && access.size) continue;
    const auto place = placeInParameter(*access.pointer, instruction.getDataLayout());
    const bool isResult = place && place->first->getArgNo() + 1 == instruction.getFunction()->arg_size();
    if (!place || !access.size || isResult != access.writes) return false;
    bytes = {std::min(bytes.begin, place->second),
             std::max(bytes.end, place->second + static_cast<std::int64_t>(*access.size))};
  }
  return !instruction.getType()->isPointerTy() && !instruction.isIntDivRem() &&
         llvm::all_of(instruction.operand_values(), [&](const llvm::Value* operand) {
           if (llvm::isa<llvm::Function>(operand)) return llvm::isa<llvm::IntrinsicInst>(instruction);
           if (operand->getType()->isPointerTy())
             return llvm::isa<llvm::LoadInst, llvm::MemIntrinsic>(instruction) ||
                    (llvm::isa<llvm::StoreInst>(instruction) && operand != instruction.getOperand(0));
           const auto* const source = llvm::dyn_cast<llvm::Instruction>(operand);
           return source == nullptr || addBytesOf(*source, argBlock, bytes, seen);
         });
}

}  // namespace

std::optional<std::pair<const llvm::Argument*, std::int64_t>> placeInParameter(
    const llvm::Value& pointer, const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  const auto* const argument =
      llvm::dyn_cast<llvm::Argument>(pointer.stripAndAccumulateConstantOffsets(layout, offset, true));
  if (argument == nullptr || argument->getArgNo() == 0) return std::nullopt;
  return std::pair(argument, offset.getSExtValue());
}

Separation separate(const LoweredEntry& lowered) {
  const PointsTo& pointsTo = *lowered.pointsTo;
  const llvm::ArrayRef<Parameter> parameters = pointsTo.parameters();
  const auto isAccumulator = [&](const Parameter& parameter) {
    return parameter.role != Parameter::Role::uniform && parameter.type.size == parameters.back().type.size;
  };
  if (parameters.size() != 3 || !llvm::all_of(parameters, isAccumulator) || pointsTo.root().size() != 1 ||
      parameters.back().type.size < skel::detail::leastSlicedBytes)
    return {};

  std::vector<std::pair<const llvm::Instruction*, ByteRange>> writes;
  for (const llvm::Instruction& instruction : pointsTo.root().front()) {
    if (!instruction.mayHaveSideEffects() ||
        llvm::isa<llvm::AssumeInst, llvm::NoAliasScopeDeclInst>(instruction))
      continue;
    ByteRange bytes{INT64_MAX, 0};
    llvm::SmallPtrSet<const llvm::Value*, 16> seen;
    if (!llvm::isa<llvm::StoreInst, llvm::MemIntrinsic>(instruction) ||
        !addBytesOf(instruction, lowered.argBlock, bytes, seen))
      return {};
    writes.emplace_back(&instruction, bytes);
  }
  const auto size = static_cast<std::int64_t>(parameters.back().type.size);
  for (const std::int64_t slice : {16, 24, 32, 48}) {
    const auto staysInSlice = [&](const auto& write) {
      return write.second.begin / slice == (write.second.end - 1) / slice;
    };
    if (2 * slice > size || !llvm::all_of(writes, staysInSlice)) continue;
    Separation separation{static_cast<unsigned>(slice)};
    separation.writes.resize(llvm::divideCeil(size, slice));
    for (const auto& [write, bytes] : writes) separation.writes[bytes.begin / slice].push_back(write);
    return separation;
  }
  return {};
}

}  // namespace skelc
