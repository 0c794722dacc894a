#include "lowering/Simplifier.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

namespace skelc {

struct Simplifier::Pipelines {
  llvm::PassBuilder builder;
  llvm::TargetLibraryInfoImpl library{llvm::Triple()};
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::FunctionPassManager tidy;
  llvm::FunctionPassManager polish;
  llvm::FunctionPassManager unroll;

  void run(llvm::FunctionPassManager& passes, llvm::Function& function) {
    passes.run(function, functions);
    functions.clear(function, function.getName());
  }
};

Simplifier::Simplifier() : pipelines_(std::make_unique<Pipelines>()) {
  Pipelines& all = *pipelines_;
  // Otherwise a call could become one that no device has, as printf becomes puts.
  all.library.disableAllFunctions();
  all.functions.registerPass([&] { return llvm::TargetLibraryAnalysis(all.library); });
  all.builder.registerModuleAnalyses(all.modules);
  all.builder.registerFunctionAnalyses(all.functions);
  all.builder.registerLoopAnalyses(all.loops);
  all.builder.crossRegisterProxies(all.loops, all.functions, all.components, all.modules);

  llvm::cantFail(all.builder.parsePassPipeline(all.tidy, "lower-expect,sroa,early-cse,simplifycfg"));
  llvm::cantFail(all.builder.parsePassPipeline(
      all.polish,
      "lower-constant-intrinsics,instcombine<no-verify-fixpoint>,simplifycfg,tailcallelim,"
      "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,sroa,early-cse<memssa>,"
      "instcombine<no-verify-fixpoint>,simplifycfg,scalarizer,adce"));
  llvm::cantFail(all.builder.parsePassPipeline(all.unroll, "loop(loop-rotate),simplifycfg"));
  all.unroll.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(2, /*OnlyWhenForced=*/true)));
  llvm::cantFail(all.builder.parsePassPipeline(all.unroll, "instcombine<no-verify-fixpoint>,simplifycfg"));
}

Simplifier::~Simplifier() = default;

void Simplifier::tidy(llvm::Function& function) { pipelines_->run(pipelines_->tidy, function); }
void Simplifier::polish(llvm::Function& function) { pipelines_->run(pipelines_->polish, function); }
void Simplifier::unrollMarkedLoops(llvm::Function& function) {
  pipelines_->run(pipelines_->unroll, function);
}

}  // namespace skelc
