// What skelc does with a command line.
#pragma once

#include "driver/Installation.h"
#include "driver/Options.h"

#include <llvm/Support/Error.h>

namespace skelc {

llvm::Error act(const Options& options, const Installation& installation);

}  // namespace skelc
