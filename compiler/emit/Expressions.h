// Spells what computes a value: operators, intrinsics and library calls.
#pragma once

#include "emit/Values.h"

namespace llvm {
class CallBase;
class Operator;
}  // namespace llvm

namespace skelc {

/// Any instruction or constant expression that neither touches memory nor calls.
std::string spellOperator(const llvm::Operator& operation, Values& values);

/// A call of an intrinsic, a maths function or printf. Empty for a hint that needs no code.
std::string spellLibraryCall(const llvm::CallBase& call, const llvm::Function& callee, Values& values);

}  // namespace skelc
