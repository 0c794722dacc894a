// Spells a subscript of a formula for the user.
#pragma once

#include "analysis/Formulas.h"

namespace skelc {

/// Returns the touch's position in elements, as in "cols * row + col - 1". Conversions are left out.
std::string spellSubscript(const DraftFormula& formula, const Formula::Touch& touch,
                           std::uint64_t elementSize);

}  // namespace skelc
