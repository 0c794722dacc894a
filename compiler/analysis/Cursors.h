// Recognises `out[cursor++] = x`, the sequential form of a filter or a counting sort, so that a refusal can
// say so.
#pragma once

#include <llvm/IR/Instruction.h>

namespace skelc {

/// Whether this writes to an integer that is also read to say where something else is stored.
bool advancesCursor(const llvm::Instruction& write);

}  // namespace skelc
