// Bounds an access that is derived from a row of a matrix by that row's ends. `row` is the row's mark
// (Marks.h).
#pragma once

#include "analysis/Offsets.h"
#include "analysis/PointsTo.h"

namespace skelc {

/// Returns whether the access is shown to lie in the row.
bool staysInRow(const MemoryAccess& access, const llvm::CallBase& row, const PointsTo& pointsTo,
                FunctionAnalyses& analyses);

/// Returns whether the span that a `Mark::span` describes is shown to lie in the row.
bool isPartOfRow(const llvm::CallBase& span, const llvm::CallBase& row, const PointsTo& pointsTo,
                 FunctionAnalyses& analyses);

/// Returns whether the access lies before the row or a whole row further on, as far as its arithmetic shows.
bool leavesRow(const MemoryAccess& access, const llvm::CallBase& row, const PointsTo& pointsTo,
               FunctionAnalyses& analyses);

}  // namespace skelc
