// The files to translate, each with its flags: from the command line, compile_commands.json or a manifest.
// A manifest describes one target of a build system; docs/building.md gives its format.
#pragma once

#include "driver/Flags.h"
#include "driver/Options.h"

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace skelc {

struct Compilation {
  /// The path is spelled as the compiler is given it, since __FILE__ shows that spelling.
  std::string path;
  std::string directory;
  Words compiler;
  Flags flags;
  /// Only a manifest names an output for each file.
  std::string output;

  [[nodiscard]] std::string absolutePath() const;
};

/// Returns a compilation for each C++ file among the inputs.
llvm::Expected<std::vector<Compilation>> unitsFromCommandLine(const Options& options);

llvm::Expected<std::vector<Compilation>> unitsFromManifest(const std::string& path, const Words& moreFlags);

}  // namespace skelc
