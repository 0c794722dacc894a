// Makes Clang's parse see what the host compiler will: its standard library, and its predefined macros.
//
// System headers keep Clang's macros. They choose their extensions by them, and Clang lacks some of g++'s.
#pragma once

#include "Translate.h"

namespace clang {
class CompilerInstance;
class Preprocessor;
}  // namespace clang

namespace skelc {

/// Each is a folder or a header, directly in an include folder.
using Libraries = std::vector<std::string>;

/// Flags that replace Clang's search path by the host compiler's, with Clang's own headers for intrinsics.
std::vector<std::string> searchPathFlags(const Toolchain& toolchain);

/// Before the parse starts. Headers in the `exempt` libraries count as system headers. Both arguments must
/// outlive the parse.
void imitateMacros(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Libraries& exempt);

/// If the parse's first error is in a library that saw the host compiler's macros, adds that to `exempt`, and
/// ends the parse in silence. Eigen is one that takes a way for g++ which Clang cannot follow.
void exemptOnError(clang::CompilerInstance& compiler, Libraries& exempt);

}  // namespace skelc
