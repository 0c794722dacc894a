// Tells the updates in place that a call's values may allow from those that collide whatever the values are.
#pragma once

#include "analysis/Formulas.h"

namespace skelc {

/// Returns whether different calls make two touches on the same bytes, for every choice of captured values
/// that was tried. Otherwise it is left to the call to test.
bool alwaysCollide(const DraftFormula& formula, Formula::Id first, Formula::Id second, bool hasUnitSteps);

}  // namespace skelc
