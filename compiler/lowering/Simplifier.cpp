#include "lowering/Simplifier.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

namespace skelc {

Simplifier::Simplifier(FunctionAnalyses& analyses) : analyses_(analyses) {
  llvm::PassBuilder builder;
  llvm::cantFail(builder.parsePassPipeline(tidy_, "lower-expect,sroa,early-cse,simplifycfg"));
  llvm::cantFail(builder.parsePassPipeline(
      polish_,
      "lower-constant-intrinsics,scalarizer<load-store>,instcombine<no-verify-fixpoint>,simplifycfg,"
      "tailcallelim,"
      "loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,sroa,early-cse<memssa>,"
      "instcombine<no-verify-fixpoint>,simplifycfg,scalarizer,adce"));
  llvm::cantFail(builder.parsePassPipeline(forward_, "memcpyopt,dse,instcombine<no-verify-fixpoint>"));
  llvm::cantFail(builder.parsePassPipeline(unroll_, "loop(loop-rotate),simplifycfg"));
  unroll_.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(2, /*OnlyWhenForced=*/true)));
  llvm::cantFail(builder.parsePassPipeline(unroll_, "instcombine<no-verify-fixpoint>,simplifycfg"));
}

void Simplifier::run(llvm::FunctionPassManager& passes, llvm::Function& function) {
  // skelc edits the function before and after these passes, without telling the manager.
  analyses_.manager().clear(function, function.getName());
  passes.run(function, analyses_.manager());
  analyses_.manager().clear(function, function.getName());
}

void Simplifier::tidy(llvm::Function& function) { run(tidy_, function); }
void Simplifier::polish(llvm::Function& function) { run(polish_, function); }
void Simplifier::forwardCopies(llvm::Function& function) { run(forward_, function); }
void Simplifier::unrollAsRequested(llvm::Function& function) { run(unroll_, function); }

}  // namespace skelc
