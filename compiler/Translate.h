// The seam between the driver, which knows command lines and files, and the translator, which knows C++.
#pragma once

#include "model/Request.h"

namespace skelc {

/// Returns the names that --print-after accepts, in the order in which the steps run.
std::vector<llvm::StringRef> printableSteps();

Outcome translate(const Request& request);

}  // namespace skelc
