// What a stencil's function does with its window, for kernels that take several steps in a pass.
#pragma once

#include "analysis/PointsTo.h"

#include <skel/detail/contract/body.hpp>

namespace skelc {

skel::detail::WindowReach findReach(const PointsTo& pointsTo);

/// Whether a function without loops cannot fault for any neighbours and coordinates, even if no cell has
/// them.
bool isHarmlessOnAnyCell(const PointsTo& pointsTo);

}  // namespace skelc
