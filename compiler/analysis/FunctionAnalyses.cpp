#include "analysis/FunctionAnalyses.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Passes/PassBuilder.h>

namespace skelc {
namespace {

struct BackEdgeAnalysis : llvm::AnalysisInfoMixin<BackEdgeAnalysis> {
  using Result = llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>>;
  static inline llvm::AnalysisKey Key;  // NOLINT(readability-identifier-naming)

  static Result run(llvm::Function& function, llvm::FunctionAnalysisManager& /*manager*/) {
    Result edges;
    llvm::FindFunctionBackedges(function, edges);
    return edges;
  }
};

}  // namespace

FunctionAnalyses::FunctionAnalyses() {
  // LLVM must know no library function, or it could turn a call into one that no device has, as printf into
  // puts.
  llvm::TargetLibraryInfoImpl library{llvm::Triple()};
  library.disableAllFunctions();
  functions_.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });
  functions_.registerPass([] { return BackEdgeAnalysis(); });
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules_);
  builder.registerFunctionAnalyses(functions_);
  builder.registerLoopAnalyses(loops_);
  builder.crossRegisterProxies(loops_, functions_, components_, modules_);
}

const llvm::DominatorTree& FunctionAnalyses::dominatorsOf(const llvm::Function& function) {
  return functions_.getResult<llvm::DominatorTreeAnalysis>(const_cast<llvm::Function&>(function));
}

const llvm::PostDominatorTree& FunctionAnalyses::postDominatorsOf(const llvm::Function& function) {
  return functions_.getResult<llvm::PostDominatorTreeAnalysis>(const_cast<llvm::Function&>(function));
}

const llvm::LoopInfo& FunctionAnalyses::loopsOf(const llvm::Function& function) {
  return functions_.getResult<llvm::LoopAnalysis>(const_cast<llvm::Function&>(function));
}

llvm::ScalarEvolution& FunctionAnalyses::evolutionOf(const llvm::Function& function) {
  return functions_.getResult<llvm::ScalarEvolutionAnalysis>(const_cast<llvm::Function&>(function));
}

bool FunctionAnalyses::isLoopHeader(const llvm::BasicBlock& block) {
  const auto& edges = functions_.getResult<BackEdgeAnalysis>(const_cast<llvm::Function&>(*block.getParent()));
  return llvm::is_contained(llvm::make_second_range(edges), &block);
}

}  // namespace skelc
