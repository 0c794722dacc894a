// Finds which of an entry's values and branches differ between elements, so that several elements can run in
// lockstep: together through the branches that all of them take, and under a mask through the others.
#pragma once

#include "analysis/PointsTo.h"

#include <llvm/ADT/DenseSet.h>

namespace skelc {

struct Divergence {
  /// Blocks that only some of the elements may run. All enter through `head`, and none is in a loop of its
  /// own.
  struct Region {
    const llvm::BasicBlock* head;
    /// Where the elements meet again, or null if that is the function's end.
    const llvm::BasicBlock* exit;
    /// Each comes after all that lead to it.
    std::vector<const llvm::BasicBlock*> blocks;
  };

  llvm::DenseSet<const llvm::Value*> varying;
  std::vector<Region> regions;

  [[nodiscard]] const Region* regionFrom(const llvm::BasicBlock& head) const;
  [[nodiscard]] bool isMasked(const llvm::BasicBlock& block) const;
};

/// Returns nothing if the elements may differ in whether or how often they run a loop. The entry must call no
/// function with a body.
std::optional<Divergence> findDivergence(const PointsTo& pointsTo);

}  // namespace skelc
