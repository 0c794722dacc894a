#include "plan/Interior.h"

#include "analysis/Marks.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

namespace skelc {
namespace {

/// Adds the instruction to the ramps if it is one. Returns false if it does anything else with one that is
/// not monotonic.
bool followRamps(const llvm::Instruction& instruction, const PointsTo& pointsTo, Interior& interior) {
  using llvm::Instruction;
  const auto isRamp = [&](const llvm::Value* value) { return interior.ramps.contains(value); };
  const auto ramps = llvm::count_if(instruction.operand_values(), isRamp);
  if (loadsParameter(instruction, Parameter::Role::index, pointsTo)) interior.ramps.insert(&instruction);
  if (ramps == 0 || llvm::isa<llvm::ICmpInst>(instruction)) return true;
  const bool isFirst = ramps == 1 && isRamp(instruction.getOperand(0));
  // A run is tested to rise by exactly one for each element, which also rules out a longer step.
  if (coordinateOf(instruction)) return isFirst && interior.ramps.insert(&instruction).second;
  switch (instruction.getOpcode()) {
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::LShr:
    case Instruction::AShr: return isFirst;
    case Instruction::Add: return ramps == 1 && interior.ramps.insert(&instruction).second;
    case Instruction::And:
      return llvm::PatternMatch::match(instruction.getOperand(1), llvm::PatternMatch::m_LowBitMask()) &&
             interior.ramps.insert(&instruction).second;
    case Instruction::Sub:
    case Instruction::URem:
    case Instruction::SRem:
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::Freeze:
      return isFirst && !instruction.getType()->isIntegerTy(1) && interior.ramps.insert(&instruction).second;
    default: return false;
  }
}

bool addTest(const llvm::Value& condition, const PointsTo& pointsTo, const ArgumentBlock& argBlock,
             Interior& interior) {
  Interior longer = interior;
  if (!addToRecipe(condition, RecipeInputs::index, pointsTo, argBlock, longer.recipe)) return false;
  for (const llvm::Instruction* instruction : llvm::drop_begin(longer.recipe, interior.recipe.size())) {
    if (instruction->getType()->getScalarSizeInBits() > 64 || !followRamps(*instruction, pointsTo, longer))
      return false;
  }
  interior = std::move(longer);
  return true;
}

}  // namespace

Interior findInterior(const PointsTo& pointsTo, const ArgumentBlock& argBlock) {
  const llvm::DominatorTree dominators(const_cast<llvm::Function&>(pointsTo.root()));
  const auto accessesBehind = [&](const llvm::BasicBlock* from, const llvm::BasicBlock* to) {
    std::size_t accesses = 0;
    for (const llvm::BasicBlock& block : pointsTo.root()) {
      if (!dominators.dominates(llvm::BasicBlockEdge(from, to), &block)) continue;
      for (const llvm::Instruction& instruction : block) accesses += accessesOf(instruction).size();
    }
    return accesses;
  };

  constexpr std::size_t mostBranches = 12;
  Interior interior;
  for (const llvm::BasicBlock* block = &pointsTo.root().front(); interior.branches.size() < mostBranches;) {
    const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
    if (branch == nullptr) break;
    bool outcome = true;
    if (branch->isConditional()) {
      if (!addTest(*branch->getCondition(), pointsTo, argBlock, interior)) break;
      outcome =
          accessesBehind(block, branch->getSuccessor(0)) >= accessesBehind(block, branch->getSuccessor(1));
      interior.branches[branch] = outcome;
    }
    block = branch->getSuccessor(outcome ? 0 : 1);
  }
  return interior;
}

}  // namespace skelc
