// Shows that nothing depends on where an object lies. A device works on copies, so an address has another
// value there, and two names for one host object have two addresses.
#pragma once

#include "analysis/FunctionAnalyses.h"
#include "analysis/PointsTo.h"
#include "model/Diagnostics.h"

namespace skelc {

/// Reports each address that is compared with another object's, used as a number, or stored where the host
/// would find it.
void findEscapes(const PointsTo& pointsTo, FunctionAnalyses& analyses,
                 llvm::function_ref<void(const llvm::Instruction&, Cause)> refuse);

}  // namespace skelc
