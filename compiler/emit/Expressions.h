// Spells what computes a value: operators, intrinsics and library calls.
#pragma once

#include "emit/Values.h"

namespace skelc {

/// Spells any instruction or constant expression that neither touches memory nor calls.
std::string spellOperator(const llvm::Operator& operation, Values& values);

/// Spells an atomic load, store, update or swap.
std::string spellAtomic(const llvm::Instruction& atomic, Values& values);

/// Spells a call of an intrinsic, a maths function or printf. A hint that needs no code gives no text.
std::string spellLibraryCall(const llvm::CallBase& call, const llvm::Function& callee, Values& values);

}  // namespace skelc
