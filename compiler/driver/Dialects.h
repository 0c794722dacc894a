// g++ has flags that change what a program means, and Clang's parse must not go on without them.
#pragma once

#include "driver/Words.h"

#include <llvm/Support/Error.h>

namespace skelc {

/// Fails unless each of these flags, which Clang lacks or ignores, leaves the meaning alone.
llvm::Error refuseDialects(const Words& compiler, const Words& flags);

}  // namespace skelc
