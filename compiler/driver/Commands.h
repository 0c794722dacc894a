// Runs other programs, without a shell.
#pragma once

#include "driver/Flags.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <string>

namespace skelc {

struct Command {
  /// Such as "compiling 'app.cpp'".
  std::string purpose;
  Words words;
  std::string directory;
};

/// Runs one on each core. Starts no more once one fails or skelc is told to stop, and always waits for those
/// that it started, so that the caller can remove their files.
llvm::Error runInParallel(llvm::ArrayRef<Command> commands);

/// What a program writes to its standard error; empty if it cannot be run.
std::string errorOutputOf(const Words& command);

}  // namespace skelc
