// Finds whether an operator works on each slice of a large accumulator by itself, as a table of sums does.
// Threads can then share one application of it.
#pragma once

#include "lowering/Lowering.h"

namespace skelc {

struct Separation {
  /// Zero if the operator cannot be separated.
  unsigned sliceBytes = 0;
  /// For each slice, the instructions that write its bytes of the result.
  std::vector<std::vector<const llvm::Instruction*>> writes = {};
};

/// For an entry that takes two accumulators and makes a third.
Separation separate(const LoweredEntry& lowered);

/// Returns the parameter that a pointer leads into at a constant offset, if it does.
std::optional<std::pair<const llvm::Argument*, std::int64_t>> placeInParameter(
    const llvm::Value& pointer, const llvm::DataLayout& layout);

}  // namespace skelc
