// Some headers must see Clang's predefined macros, not the host compiler's. They choose their extensions by
// them, and Clang lacks some of g++'s.
#pragma once

#include "model/Request.h"

#include <llvm/ADT/StringRef.h>

namespace clang {
class CompilerInstance;
class DiagnosticConsumer;
}  // namespace clang

namespace skelc {

/// Whether a header is a compiler's own, or under a folder that it searches by default, as
/// /usr/include/eigen3 is.
bool isInstalled(const Toolchain& toolchain, llvm::StringRef path);

/// A library that is not installed, but that Clang could not parse under the host compiler's macros.
struct Exemption {
  /// This names a header, or a folder directly in an include folder.
  std::string path;
  bool isSystems = false;
};
using Exemptions = std::vector<Exemption>;

bool isIn(const Exemptions& exemptions, llvm::StringRef path);

/// If the parse's first error is in a header that saw the host compiler's macros, adds its library to
/// `exempt` and ends the parse in silence. Other diagnostics go to `printer`.
void exemptOnError(clang::CompilerInstance& compiler, const Toolchain& toolchain, Exemptions& exempt,
                   std::unique_ptr<clang::DiagnosticConsumer> printer);

}  // namespace skelc
