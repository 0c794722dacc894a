// LLVM computes some values before it knows that the source would. Such a value may overflow or be out of
// range, and is then discarded. In C++ that would be undefined, and nvcc removes the code around it.
#pragma once

#include <llvm/IR/Instruction.h>

namespace skelc {

/// Returns false only if the value is certain to be used, so that the source computes it too.
bool mayBeSpeculated(const llvm::Instruction& instruction);

}  // namespace skelc
