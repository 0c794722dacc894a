// The compiler that builds a translation's host part, and what it would make of a source.
#pragma once

#include "Translate.h"
#include "driver/Words.h"

#include <llvm/Support/Error.h>

#include <map>

namespace skelc {

/// Returns $CXX if it is set, and c++ otherwise.
Words defaultHostCompiler();

/// Asks each compiler once for each set of flags.
class ToolchainProbe {
 public:
  /// Fails if the compiler cannot be run, rejects the flags, or does not use libstdc++.
  llvm::Expected<Toolchain> describe(const Words& compiler, const Words& flags);

 private:
  std::map<Words, Toolchain> known_;
};

}  // namespace skelc
