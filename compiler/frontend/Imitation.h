// Makes Clang's parse see what the host compiler will: its standard library, and its predefined macros.
#pragma once

#include "frontend/Exemptions.h"

namespace clang {
class Preprocessor;
}  // namespace clang

namespace skelc {

/// Flags that replace Clang's search path by the host compiler's, with Clang's own headers for intrinsics.
std::vector<std::string> searchPathFlags(const Toolchain& toolchain);

/// Before the parse starts. The arguments must outlive it.
void imitateMacros(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Exemptions& exempt);

}  // namespace skelc
