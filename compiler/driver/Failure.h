// How the driver's steps fail: with an llvm::Error whose text names the cause. Only main prints it.
#pragma once

#include <llvm/ADT/Twine.h>
#include <llvm/Support/Error.h>

namespace skelc {

inline llvm::Error failure(const llvm::Twine& message) { return llvm::createStringError(message); }

/// A failure whose diagnostics have been printed already.
inline llvm::Error reportedFailure() { return failure(""); }

}  // namespace skelc
