// Makes Clang's parse see what the host compiler will: its standard library, and its predefined macros.
#pragma once

#include "parse/Exemptions.h"

namespace clang {
class Preprocessor;
}  // namespace clang

namespace skelc {

/// These flags replace Clang's search path by the host compiler's, but keep Clang's headers for intrinsics.
std::vector<std::string> searchPathFlags(const Toolchain& toolchain);

/// Call this before the parse starts. The arguments must outlive the parse.
void imitateMacros(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Exemptions& exempt);

}  // namespace skelc
