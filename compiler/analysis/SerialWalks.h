// Finds the loops in which each element reads a stretch of a container of its own, such as a matrix's row.
#pragma once

#include "analysis/PointsTo.h"

namespace skelc {

/// Returns a container that the entry itself reads like that, in a loop that may be long.
std::optional<unsigned> findSerialWalk(const PointsTo& pointsTo);

}  // namespace skelc
