// A GPU has no long double, so what is constant in it is computed while translating.
#pragma once

namespace llvm {
class Function;
class Instruction;
}  // namespace llvm

namespace skelc {

bool computesInLongDouble(const llvm::Instruction& instruction);

/// Computes the maths functions of constants, which LLVM does only for narrower types. Returns whether there
/// were any.
bool foldLongDoubles(llvm::Function& function);

/// Asks for loops that compute in long double to be unrolled, which may leave only constants.
void unrollLongDoubles(llvm::Function& function);

}  // namespace skelc
