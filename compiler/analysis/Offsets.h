// How far address arithmetic moves a pointer.
#pragma once

#include "analysis/FunctionAnalyses.h"
#include "analysis/Pointees.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Operator.h>

namespace skelc {

/// The distances that one step of address arithmetic may cover. A step that a loop repeats has a stride.
llvm::SmallVector<Position> shiftsOf(const llvm::GEPOperator& address, const llvm::DataLayout& layout);

/// An address, as a pointer that was not computed by arithmetic and the bytes added to it.
struct Offset {
  const llvm::Value* base;
  llvm::ConstantRange range;
  /// This is the part of the offset that no variable contributes to.
  std::int64_t constant = 0;
  /// Some variable is subtracted.
  bool descends = false;
  /// This is the largest number that a variable is multiplied by.
  std::uint64_t longestStep = 0;
};

/// Splits a pointer as `user` sees it, with the help of LLVM's ScalarEvolution.
Offset offsetOf(FunctionAnalyses& analyses, const llvm::Value& pointer, const llvm::Instruction& user);

}  // namespace skelc
