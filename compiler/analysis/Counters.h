// Finds the conditions under which code runs, and the loop counters that such a condition bounds.
#pragma once

#include "analysis/FunctionAnalyses.h"

#include <llvm/IR/Instructions.h>

#include <optional>

namespace skelc {

/// It is known that `condition` had this outcome.
struct Fact {
  const llvm::Value* condition;
  bool outcome = true;
  /// If not null, `condition` is instead the operand of a switch, and has this value.
  const llvm::ConstantInt* value = nullptr;
};

/// Returns what is known when control takes an edge, with `&&` and `||` taken apart.
llvm::SmallVector<Fact> factsOn(const llvm::BasicBlock& from, const llvm::BasicBlock& to);

/// Returns what is known in a block from the branches that `above` and the blocks below it take, outermost
/// first.
llvm::SmallVector<Fact> factsIn(const llvm::BasicBlock& block, const llvm::BasicBlock& above,
                                const llvm::DominatorTree& dominators);

/// A phi that takes one step in each round of its loop.
struct Counter {
  /// The loop goes on only while `counter + lead <predicate> bound`.
  struct Test {
    llvm::CmpInst::Predicate predicate;
    const llvm::Value* bound;
    std::int64_t lead = 0;
    /// The sum is instead that of the counter and its step.
    bool isOfNext = false;
    /// The sum is widened as an unsigned number.
    bool isZeroExtended = false;
    /// The edge on which the test has passed.
    const llvm::BasicBlock* from = nullptr;
    const llvm::BasicBlock* to = nullptr;
    /// Failed checks aside, nothing else ends the loop.
    bool isOnlyExit = false;
  };

  const llvm::Value* start;
  /// An addition, a subtraction or a getelementptr, of the phi and something that the loop does not change.
  const llvm::Instruction* next;
  std::optional<Test> test;
};

std::optional<Counter> counterOf(const llvm::PHINode& phi, FunctionAnalyses& analyses);

}  // namespace skelc
