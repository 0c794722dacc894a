// Sorts the user's compiler flags among the tools that need them: Clang's parser, the host compiler, nvcc and
// the linker.
#pragma once

#include "driver/Words.h"

#include <llvm/Option/Option.h>
#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace skelc {

class Flags {
 public:
  /// Leaves out -c, -o, -x and -M*. Fails on a flag that lacks its value or that no compiler knows.
  static llvm::Expected<Flags> parse(llvm::ArrayRef<std::string> words);

  /// Returns the flags that Clang accepts and that bear on what the source means.
  [[nodiscard]] Words forParser() const;
  /// Returns the flags that Clang lacks or ignores, apart from diagnostics and instrumentation.
  [[nodiscard]] Words lostOnParser() const;
  [[nodiscard]] bool hasUnsignedBitFields() const;
  /// Returns the flags that bear on the host compiler's own macros and include folders.
  [[nodiscard]] Words forToolchainProbe() const;
  [[nodiscard]] Words forCxx() const;
  [[nodiscard]] Words forC() const;
  /// Returns the include paths and definitions, for the host compiler that preprocesses for nvcc.
  [[nodiscard]] Words forCudaPreprocessor() const;
  /// Returns the files named by -include, which `forCudaPreprocessor` leaves out.
  [[nodiscard]] Words forcedIncludes() const;
  /// Returns the flags for debug lines, position independence and contraction, as nvcc spells them.
  [[nodiscard]] Words forCudaCode() const;
  /// Returns the libraries, their folders, the objects and the linker options.
  [[nodiscard]] const Words& forLinkerOnly() const { return link_; }

 private:
  struct Flag {
    llvm::opt::Option option;
    std::string value;
    /// The user wrote the flag as these words.
    Words words;
  };

  std::vector<Flag> compile_;
  Words link_;
  /// This flag asks for C++20 or a newer standard.
  std::string standard_ = "-std=c++20";
};

}  // namespace skelc
