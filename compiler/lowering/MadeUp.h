// Globals that skelc makes up, to lead to a place in host memory that the later passes could not find.
#pragma once

#include "lowering/Passes.h"

namespace skelc {

/// Adds a global that holds one pointer. `closures` are those whose layouts the way to its target depends on.
std::pair<llvm::GlobalVariable*, Symbol*> makeUpPointer(PassContext& context, const char* name,
                                                        PointerField field,
                                                        std::vector<const clang::CXXRecordDecl*> closures);

/// Adds a global that is a span of the array at `offset` in a host object.
llvm::GlobalVariable& makeUpSpan(PassContext& context, unsigned object, std::int64_t offset,
                                 const Container& elements);

/// Makes the use the address `offset` bytes from where such a global points.
void redirect(llvm::Use& pointer, llvm::GlobalVariable& global, std::int64_t offset);

}  // namespace skelc
