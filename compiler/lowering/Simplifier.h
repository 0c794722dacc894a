// LLVM's own clean-up passes. They make the code easy to analyse; making it fast is left to nvcc and the host
// compiler, which know the target.
#pragma once

#include "analysis/FunctionAnalyses.h"

namespace skelc {

class Simplifier {
 public:
  explicit Simplifier(FunctionAnalyses& analyses);

  /// Puts variables in registers and folds constants, which is cheap.
  void tidy(llvm::Function& function);
  /// Prepares a function to be written out. This also unrolls short loops and undoes the host's calling
  /// convention.
  void polish(llvm::Function& function);
  /// Copies values straight from where they come from, and drops the local variables in between.
  void forwardCopies(llvm::Function& function);
  /// Unrolls the loops whose metadata asks for it.
  void unrollAsRequested(llvm::Function& function);

 private:
  void run(llvm::FunctionPassManager& passes, llvm::Function& function);

  FunctionAnalyses& analyses_;
  llvm::FunctionPassManager tidy_;
  llvm::FunctionPassManager polish_;
  llvm::FunctionPassManager forward_;
  llvm::FunctionPassManager unroll_;
};

}  // namespace skelc
