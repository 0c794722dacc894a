// Unrolls loops that walk through a container and do slow arithmetic on each element, and makes each round
// load all its elements first. nvcc does neither across a division or a square root, which it expands into
// branches, so every thread would wait for memory once for each element. A round's square roots are also
// brought together, to share one such branch.
#pragma once

#include "lowering/Reach.h"
#include "lowering/Simplifier.h"

namespace llvm {
class Instruction;
class LoadInst;
}  // namespace llvm

namespace skelc {

/// Whether a load is certain to read the elements of a container.
bool readsContainer(const llvm::LoadInst& load, const Reach& reach);

/// Whether the entry has changed, which makes `reach` stale.
bool batchLoads(llvm::Function& entry, const Reach& reach, Simplifier& simplifier);

/// The square roots of floats that stand in a row from `first` on, none of which needs another.
std::vector<const llvm::Instruction*> rootsFrom(const llvm::Instruction& first);

}  // namespace skelc
