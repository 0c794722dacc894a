#include "analysis/SerialWalks.h"

#include "analysis/FunctionAnalyses.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

/// Whether neighbouring elements get values that are far apart, which adding to the index does not do.
bool isSpreadByElement(const llvm::Value& value, const PointsTo& pointsTo) {
  llvm::SetVector<std::pair<const llvm::Value*, unsigned>> sources;
  sources.insert({&value, 0});
  for (std::size_t k = 0; k < sources.size(); ++k) {
    const auto [source, isScaled] = sources[k];
    if (const auto* const argument = llvm::dyn_cast<llvm::Argument>(source);
        argument != nullptr && argument->getArgNo() != 0) {
      const Parameter::Role role = pointsTo.parameters()[argument->getArgNo() - 1].role;
      if (role == Parameter::Role::index ? isScaled != 0 : role != Parameter::Role::uniform) return true;
    }
    const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(source);
    if (instruction == nullptr) continue;
    const bool scales =
        instruction->getOpcode() == llvm::Instruction::Mul || instruction->isShift() ||
        (llvm::isa<llvm::LoadInst>(instruction) && !llvm::isa<llvm::Argument>(instruction->getOperand(0)));
    for (const llvm::Value* operand : instruction->operand_values())
      sources.insert({operand, scales ? 1 : isScaled});
  }
  return false;
}

/// Whether an address moves by a constant in each round of a long loop. The container's own pointer may be
/// loaded anew in each, so the whole address need not be a recurrence.
bool advances(const llvm::SCEV* address, llvm::ScalarEvolution& evolution) {
  constexpr unsigned shortLoop = 32;
  if (const auto* const walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(address)) {
    const unsigned trips = evolution.getSmallConstantMaxTripCount(walk->getLoop());
    return llvm::isa<llvm::SCEVConstant>(walk->getStepRecurrence(evolution)) &&
           (trips == 0 || trips > shortLoop);
  }
  const bool isLinear = llvm::isa<llvm::SCEVAddExpr, llvm::SCEVCastExpr>(address) ||
                        (llvm::isa<llvm::SCEVMulExpr>(address) && address->operands().size() == 2 &&
                         llvm::isa<llvm::SCEVConstant>(address->operands().front()));
  return isLinear &&
         llvm::any_of(address->operands(), [&](const llvm::SCEV* part) { return advances(part, evolution); });
}

}  // namespace

std::optional<unsigned> findSerialWalk(const PointsTo& pointsTo) {
  FunctionAnalyses analyses;
  for (const llvm::Instruction& instruction : llvm::instructions(pointsTo.root())) {
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load == nullptr) continue;
    for (const Pointee& place : pointsTo.pointeesOf(*load->getPointerOperand())) {
      if (pointsTo.objects()[place.object].kind != Object::Kind::elements) continue;
      llvm::ScalarEvolution& evolution = analyses.evolutionOf(pointsTo.root());
      auto* const address = const_cast<llvm::Value*>(load->getPointerOperand());
      if (advances(evolution.getSCEV(address), evolution) && isSpreadByElement(*address, pointsTo))
        return place.object;
    }
  }
  return std::nullopt;
}

}  // namespace skelc
