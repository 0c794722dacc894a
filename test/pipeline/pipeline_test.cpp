// Runs made-up passes, to test what the pipeline does between passes. test/compiler/passes tests the real
// ones.
#include "lowering/Lowering.h"

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace skelc {
namespace {

using llvm::PreservedAnalyses;

std::vector<Refusal> refusalsOf(llvm::ArrayRef<Pass> passes) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString("define void @entry() { ret void }", error, context);
  Symbols symbols;
  const Tracer tracer;
  const DebugPrinter printer;
  return Lowering(*module, symbols, tracer, passes, {}, printer).lower(Entry(), "entry", "").refusals;
}

template <bool isKept> PreservedAnalyses expectPointsTo(PassContext& context) {
  EXPECT_EQ(context.entryAnalyses.getCachedResult<PointsToAnalysis>(context.root) != nullptr, isKept);
  return PreservedAnalyses::all();
}

template <bool changes> PreservedAnalyses usePointsTo(PassContext& context) {
  context.pointsTo();
  return changedIf(changes);
}

PreservedAnalyses removeReturn(PassContext& context) {
  context.root.front().getTerminator()->eraseFromParent();
  return PreservedAnalyses::none();
}

PreservedAnalyses mustNotRun(PassContext& /*context*/) {
  ADD_FAILURE() << "a pass ran on invalid IR";
  return PreservedAnalyses::all();
}

TEST(Pipeline, KeepsThePointsToResultUntilAPassChangesTheEntry) {
  EXPECT_TRUE(refusalsOf({{"read", usePointsTo<false>, {}},
                          {"kept", expectPointsTo<true>, {}},
                          {"change", usePointsTo<true>, {}},
                          {"dropped", expectPointsTo<false>, {}}})
                  .empty());
}

TEST(Pipeline, BlamesThePassThatLeavesInvalidIr) {
  const std::vector<Refusal> refusals = refusalsOf(
      {{"read", usePointsTo<false>, {}}, {"remove-return", removeReturn, {}}, {"later", mustNotRun, {}}});
  ASSERT_EQ(refusals.size(), 1U);
  EXPECT_EQ(refusals[0].cause.fault, Fault::compiler);
  EXPECT_TRUE(refusals[0].cause.what.starts_with("the pass 'remove-return' left invalid IR: Basic Block"))
      << refusals[0].cause.what;
}

}  // namespace
}  // namespace skelc
