// Keeps deep sources from overflowing the stack, and makes any crash an ordinary failure: a message, exit
// status 1 and no outputs.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace skelc {

/// Call it after llvm::InitLLVM, whose handlers it replaces. A crash removes the files given to
/// llvm::sys::RemoveFileOnSignal.
void handleCrashes();

/// Clang and the passes recurse as deeply as the source nests, and a sum of n terms nests n deep.
void runOnLargeStack(llvm::function_ref<void()> work);

}  // namespace skelc
