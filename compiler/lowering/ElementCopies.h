// Elements move as bytes, so a copy constructor of their own must do no more than that.
#pragma once

#include <llvm/IR/Function.h>

namespace skelc {

/// `copier` is a simplified instance of skel::detail::copyElement. Returns an instruction with an effect
/// other than copying bytes to the same place in the new object, or null.
const llvm::Instruction* findMoreThanCopying(const llvm::Function& copier);

}  // namespace skelc
