#include "plan/Windows.h"

#include "analysis/Marks.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

bool staysInItsObject(const MemoryAccess& access, const PointsTo& pointsTo) {
  if (!access.size) return false;
  if (isNeighbour(*access.pointer->stripInBoundsConstantOffsets())) return true;
  return llvm::all_of(pointsTo.pointeesOf(*access.pointer), [&](const Pointee& place) {
    return place.position.isExact() && pointsTo.sizeOf(place.object) != 0;
  });
}

bool mayDivideBadly(const llvm::Instruction& instruction) {
  if (!instruction.isIntDivRem() || findsCoordinate(instruction)) return false;
  const auto* const divisor = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  return divisor == nullptr || divisor->isMinusOne();
}

}  // namespace

skel::detail::WindowReach findReach(const PointsTo& pointsTo) {
  constexpr std::uint64_t furthest = 1000;
  // A neighbour's operands are the input, and then its rows, columns, planes and volumes.
  constexpr unsigned operandOfAxis[] = {2, 1, 3, 4};
  skel::detail::WindowReach reach{.isFixed = true, .isStar = true};
  pointsTo.forEachInstruction([&](const llvm::Instruction& instruction) {
    if (!isNeighbour(instruction)) return;
    unsigned axes = 0;
    for (const auto [furthestSoFar, operand] : llvm::zip(reach.along, operandOfAxis)) {
      const auto* const offset = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(operand));
      const std::uint64_t distance =
          offset != nullptr ? offset->getValue().abs().getLimitedValue(furthest) : furthest;
      reach.isFixed &= distance < furthest;
      furthestSoFar = std::max(furthestSoFar, static_cast<int>(distance));
      axes += distance != 0 ? 1 : 0;
    }
    reach.isStar &= axes <= 1;
  });
  return reach.isFixed ? reach : skel::detail::WindowReach{};
}

bool isHarmlessOnAnyCell(const PointsTo& pointsTo) {
  return llvm::all_of(llvm::instructions(pointsTo.root()), [&](const llvm::Instruction& instruction) {
    return !llvm::isa<llvm::UnreachableInst>(instruction) && !mayDivideBadly(instruction) &&
           llvm::all_of(accessesOf(instruction),
                        [&](const MemoryAccess& access) { return staysInItsObject(access, pointsTo); });
  });
}

}  // namespace skelc
