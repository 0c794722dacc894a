// Decides whether an entry is also written for several elements in lockstep, and what that gains.
#pragma once

#include "analysis/Divergence.h"
#include "lowering/Lowering.h"

namespace skelc {

struct LockstepPlan : Divergence {
  /// As in skel::detail::Traits.
  bool sharesWork = false;
  bool needsLanes = false;
  /// The heads of the regions whose blocks are so short and harmless that every lane computes them all.
  llvm::DenseSet<const llvm::BasicBlock*> flatRegions = {};
};

std::optional<LockstepPlan> planLockstep(const Entry& entry, const LoweredEntry& lowered, bool loops);

bool isTooLargeForLanes(const Parameter& parameter);
bool isSquareRoot(const llvm::Instruction& instruction);
/// Whether this selects a real number that is computed only for it. A host compiler would compute that in a
/// branch.
bool choosesAmongResults(const llvm::Instruction& instruction);
/// Whether it calls the maths library, which a host compiler does not vectorise.
bool callsMathLibrary(const llvm::Instruction& instruction);

}  // namespace skelc
