// LLVM's analyses of single functions, which its analysis manager computes on demand and keeps. Whoever
// changes a function must call `invalidate` before anyone asks about it again.
#pragma once

#include <llvm/Analysis/CGSCCPassManager.h>
#include <llvm/Analysis/LoopAnalysisManager.h>
#include <llvm/Analysis/PostDominators.h>

namespace skelc {

class FunctionAnalyses {
 public:
  FunctionAnalyses();
  FunctionAnalyses(const FunctionAnalyses&) = delete;
  FunctionAnalyses& operator=(const FunctionAnalyses&) = delete;

  const llvm::DominatorTree& dominatorsOf(const llvm::Function& function);
  const llvm::PostDominatorTree& postDominatorsOf(const llvm::Function& function);
  const llvm::LoopInfo& loopsOf(const llvm::Function& function);
  llvm::ScalarEvolution& evolutionOf(const llvm::Function& function);
  /// Returns whether an edge leads back to the block. Unlike LoopInfo, this sees loops with several
  /// entrances.
  bool isLoopHeader(const llvm::BasicBlock& block);

  void invalidate() { functions_.clear(); }
  llvm::FunctionAnalysisManager& manager() { return functions_; }

 private:
  llvm::LoopAnalysisManager loops_;
  llvm::FunctionAnalysisManager functions_;
  llvm::CGSCCAnalysisManager components_;
  llvm::ModuleAnalysisManager modules_;
};

}  // namespace skelc
