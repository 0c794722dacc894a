// Unrolls loops that walk through a container and do slow arithmetic on each element, and makes each round
// load all its elements first. nvcc does neither across a division or a square root, which it expands into
// branches, so every thread would wait for memory once for each element. A round's square roots are also
// brought together, to share one such branch.
#pragma once

#include "analysis/PointsTo.h"

namespace skelc {

/// Returns whether a load is certain to read the elements of a container.
bool readsContainer(const llvm::LoadInst& load, const PointsTo& pointsTo);

/// The square roots of floats that stand in a row from `first` on, none of which needs another.
std::vector<const llvm::Instruction*> rootsFrom(const llvm::Instruction& first);

/// Moves an instruction and what it is computed from to just before `place`, in the same block.
void hoist(llvm::Instruction& instruction, llvm::Instruction*& place);

}  // namespace skelc
