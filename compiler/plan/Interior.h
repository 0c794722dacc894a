// Finds the tests by which a function keeps away from the edges of a grid. The host can make them for a whole
// run of elements at its two ends, and then has a loop without branches to vectorise.
#pragma once

#include "lowering/Precomputed.h"

#include <llvm/ADT/DenseSet.h>

namespace skelc {

struct Interior {
  /// Branches that depend on the index alone, and the outcome with which each leads to the most work.
  llvm::MapVector<const llvm::BranchInst*, bool> branches;
  Recipe recipe;
  /// The recipe's values that rise by one with each element, unless they wrap. Any other that is made from
  /// one only ever rises or falls, so it is constant over a run if it is the same at both ends.
  llvm::DenseSet<const llvm::Value*> ramps;
};

/// The entry must have no loop.
Interior findInterior(const PointsTo& pointsTo, const ArgumentBlock& argBlock);

}  // namespace skelc
