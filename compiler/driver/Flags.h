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

  /// Those that Clang accepts and that bear on what the source means.
  [[nodiscard]] Words forParser() const;
  /// Those that bear on the host compiler's own macros and include folders.
  [[nodiscard]] Words forToolchainProbe() const;
  [[nodiscard]] Words forCxx() const;
  [[nodiscard]] Words forC() const;
  /// Include paths and definitions, for the host compiler that preprocesses for nvcc.
  [[nodiscard]] Words forCudaPreprocessor() const;
  /// The files named by -include, which `forCudaPreprocessor` leaves out.
  [[nodiscard]] Words forcedIncludes() const;
  /// Debug lines, position independence and contraction, as nvcc spells them.
  [[nodiscard]] Words forCudaCode() const;
  /// Libraries, their folders, objects and linker options.
  [[nodiscard]] const Words& forLinkerOnly() const { return link_; }

 private:
  struct Flag {
    llvm::opt::Option option;
    std::string value;
    /// As the user wrote it.
    Words words;
  };

  std::vector<Flag> compile_;
  Words link_;
  /// C++20 or newer.
  std::string standard_ = "-std=c++20";
};

}  // namespace skelc
