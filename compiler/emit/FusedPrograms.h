// Adds a FusedProgram for each run of a chain's calls that can share a kernel. It goes to the file of the
// first call, with copies of the other files' Bodies.
#pragma once

#include "emit/Programs.h"
#include "plan/Fusion.h"

namespace skelc {

/// `programs` and `groups` have an item for each file. `show` is given each plan.
void addFusedPrograms(const Chains& chains, llvm::ArrayRef<Groups> groups, std::deque<Programs>& programs,
                      llvm::function_ref<void(const FusionPlan&)> show);

}  // namespace skelc
