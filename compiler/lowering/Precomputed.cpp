#include "lowering/Precomputed.h"

#include "analysis/Marks.h"

#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

class RecipeFinder {
 public:
  RecipeFinder(RecipeInputs inputs, const PointsTo& pointsTo, const ArgumentBlock& argBlock, Recipe& recipe)
      : inputs_(inputs), pointsTo_(pointsTo), argBlock_(argBlock), recipe_(recipe) {}

  bool add(const llvm::Value& value) {
    if (llvm::isa<llvm::ConstantInt>(value)) return true;
    const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    if (instruction == nullptr || argBlock_.fixed.contains(&value) || !value.getType()->isIntOrPtrTy())
      return false;
    if (recipe_.contains(instruction)) return true;
    const bool isKnown = llvm::isa<llvm::LoadInst>(value)
                             ? isInput(llvm::cast<llvm::LoadInst>(value))
                             : isArithmetic(*instruction) && addOperands(*instruction);
    if (isKnown) recipe_.insert(instruction);
    return isKnown;
  }

 private:
  [[nodiscard]] bool isInput(const llvm::LoadInst& load) const {
    if (inputs_ == RecipeInputs::index && loadsParameter(load, Parameter::Role::index, pointsTo_))
      return true;
    // The host has other pointers to elements than a device has, but at the same distances from each other.
    const auto isElement = [&](const Pointee& place) {
      return pointsTo_.objects()[place.object].kind == Object::Kind::elements;
    };
    if (!llvm::all_of(pointsTo_.pointeesOf(load), isElement)) return false;
    return argBlock_.fixed.contains(load.getPointerOperand()) ||
           (!load.getType()->isPointerTy() && loadsParameter(load, Parameter::Role::uniform, pointsTo_));
  }

  static bool isArithmetic(const llvm::Instruction& instruction) {
    if (instruction.isIntDivRem()) return isWord(*instruction.getType());
    return coordinateOf(instruction) ||
           llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst, llvm::FreezeInst,
                     llvm::GetElementPtrInst, llvm::MinMaxIntrinsic>(instruction);
  }

  bool addOperands(const llvm::Instruction& instruction) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return llvm::all_of(call != nullptr ? call->args() : instruction.operands(),
                        [&](const llvm::Value* operand) { return add(*operand); });
  }

  RecipeInputs inputs_;
  const PointsTo& pointsTo_;
  const ArgumentBlock& argBlock_;
  Recipe& recipe_;
};

}  // namespace

bool addToRecipe(const llvm::Value& value, RecipeInputs inputs, const PointsTo& pointsTo,
                 const ArgumentBlock& argBlock, Recipe& recipe) {
  const std::size_t before = recipe.size();
  if (RecipeFinder(inputs, pointsTo, argBlock, recipe).add(value)) return true;
  while (recipe.size() > before) recipe.pop_back();
  return false;
}

bool isWord(const llvm::Type& type) { return type.isIntegerTy(32) || type.isIntegerTy(64); }

bool isQuotient(const llvm::Instruction& division) {
  return division.getOpcode() == llvm::Instruction::UDiv || division.getOpcode() == llvm::Instruction::SDiv;
}

bool isSignedDivision(const llvm::Instruction& division) {
  return division.getOpcode() == llvm::Instruction::SDiv || division.getOpcode() == llvm::Instruction::SRem;
}

}  // namespace skelc
