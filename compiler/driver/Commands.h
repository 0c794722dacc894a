// Runs other programs, without a shell.
#pragma once

#include "driver/Words.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <optional>
#include <string>

namespace skelc {

struct Command {
  /// Messages name the command by this, such as "compiling 'app.cpp'".
  std::string purpose;
  Words words;
  std::string directory;
};

/// Runs a command on each core. Starts no more once one fails or skelc is told to stop, and waits for those
/// that it started, so that the caller can remove their files.
llvm::Error runInParallel(llvm::ArrayRef<Command> commands);

struct Printed {
  /// This holds the program's standard output and standard error.
  std::string text;
  bool succeeded = false;
};

/// Returns nothing if the program cannot be run.
std::optional<Printed> outputOf(const Words& command);

}  // namespace skelc
