// Decides from their uses which raw pointers lead to one object, and which into an array.
#pragma once

#include "analysis/PointsTo.h"

namespace skelc {

/// `analyse` gives the points-to result for some targets, and is called until they are settled.
PointerTargets findPointerTargets(llvm::function_ref<PointsTo(const PointerTargets&)> analyse);

}  // namespace skelc
