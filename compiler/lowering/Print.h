// Prints an entry's IR and what the analyses know about it, for --print-after.
#pragma once

#include "lowering/Passes.h"

namespace skelc {

void printEntry(PassContext& context, Pass::Shows shows, llvm::raw_ostream& out);

}  // namespace skelc
