// Writes the functions of a lowered entry as C++ for the host and the GPU alike: one variable for each value,
// one label for each block, and the user's line numbers throughout.
#pragma once

#include "emit/FileScope.h"
#include "lowering/Lowering.h"

namespace skelc {

struct WrittenFunctions {
  /// `void name(Frame&, Ptr...)`, with a pointer for each parameter after the callable.
  std::string name;
  std::string text;
  bool mayFail = false;
  bool prints = false;
  bool isRecursive = false;
  bool usesCell = false;
};

/// Throws a Refusal.
WrittenFunctions writeFunctions(const LoweredEntry& entry, llvm::StringRef hint, const Lowering& lowering,
                                FileScope& file);

}  // namespace skelc
