// The files to translate, each with its flags: from the command line, compile_commands.json or a manifest.
//
// A manifest describes one target of a build system. Each line is a key, a space and a value, unquoted:
//
//   directory PATH   the working directory of the compiler
//   compiler WORDS   the host compiler, quoted as in a shell; the default is $CXX, or c++
//   flag WORD        one compiler flag; "SHELL:" in front makes it several, quoted as in a shell
//   source PATH      a C++ file; the flags before the first source are for all, later ones for the last one
//   output PATH      where the last source's translation goes
#pragma once

#include "driver/Flags.h"
#include "driver/Options.h"

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace skelc {

struct Compilation {
  /// As the compiler is given it, since __FILE__ shows that.
  std::string path;
  std::string directory;
  Words compiler;
  Flags flags;
  /// Only a manifest sets it.
  std::string output;

  [[nodiscard]] std::string absolutePath() const;
};

/// One for each C++ file among the inputs.
llvm::Expected<std::vector<Compilation>> unitsFromCommandLine(const Options& options);

llvm::Expected<std::vector<Compilation>> unitsFromManifest(const std::string& path, const Words& moreFlags);

}  // namespace skelc
