// A recipe is the integer arithmetic that leads to one value of an entry, where the host can do it ahead.
#pragma once

#include "lowering/ArgumentBlock.h"

namespace skelc {

/// Each instruction comes after those that it uses.
using Recipe = llvm::SetVector<const llvm::Instruction*>;

/// What a recipe may start from, beside constants and the argument block.
enum class RecipeInputs : std::uint8_t { none, index };

/// Extends `recipe` by what `value` needs. Returns false, and leaves it as it was, if that is anything else.
bool addToRecipe(const llvm::Value& value, RecipeInputs inputs, const PointsTo& pointsTo,
                 const ArgumentBlock& argBlock, Recipe& recipe);

/// Whether lowered/division.hpp can divide integers of this type.
bool isWord(const llvm::Type& type);
bool isQuotient(const llvm::Instruction& division);
bool isSignedDivision(const llvm::Instruction& division);

}  // namespace skelc
