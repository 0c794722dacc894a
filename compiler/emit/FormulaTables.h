// Writes a Formula as constants.
#pragma once

#include "analysis/Formulas.h"

namespace skelc {

/// Defines the Formula `name`, unless it has no touches.
std::string writeFormula(const DraftFormula& formula, const std::string& name);

}  // namespace skelc
