#include "lowering/Simplifier.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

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

bool Simplifier::unrollShortLoops(llvm::Function& function) {
  // A loop that is left from its top counts one trip more than its body runs.
  constexpr unsigned mostTrips = 6;
  constexpr unsigned deepest = 2;
  auto& evolution = pipelines_->functions.getResult<llvm::ScalarEvolutionAnalysis>(function);
  bool found = false;
  for (llvm::Loop* loop :
       pipelines_->functions.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    if (trips == 0 || trips > mostTrips || loop->getLoopDepth() > deepest) continue;
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full");
    found = true;
  }
  pipelines_->functions.clear(function, function.getName());
  if (found) unrollMarkedLoops(function);
  return found;
}

}  // namespace skelc
