// Clang treats a long run of packed bit-fields as one integer, which may be wider than any that a device has.
#pragma once

#include <llvm/IR/Function.h>

namespace skelc {

/// Narrows each access to such a run to the bytes of its own field. Only Clang's own IR has the forms it
/// needs.
void splitWideBitFields(llvm::Function& function);

}  // namespace skelc
