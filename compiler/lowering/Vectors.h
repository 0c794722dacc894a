// Gives vector code the meaning that it has lane by lane. LLVM's scalarizer does the rest.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace skelc {

/// Replaces a call of an x86 intrinsic by LLVM's own operations. Returns false if it has no such form.
bool expandIntrinsic(llvm::CallBase& call);

/// Does the same for assembly that is empty, or one of the few instructions that libraries spell out.
bool expandAssembly(llvm::CallBase& call);

/// Splits the operations that join a vector's lanes into one number. Returns whether there were any.
bool splitLaneJoins(llvm::Function& function);

}  // namespace skelc
