// Translates a large target in parts, so that memory does not grow with its files and an edit is cheap.
//
// Each file is first tried alone. It is then tried again with the files that define what its user functions
// lack, until nothing is lacking. A few files whose skeleton calls may fuse become one part.
#pragma once

#include "driver/Workers.h"

namespace skelc {

/// Prints the diagnostics. Of the result, only the translations and the dependencies are set.
llvm::Expected<Outcome> translateInParts(const Request& request, Workers& workers);

}  // namespace skelc
