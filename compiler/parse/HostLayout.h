// Makes Clang lay classes out as g++ does. They disagree on which classes are plain old data, and only other
// classes have their tail padding reused, or keep their alignment in a packed class.
#pragma once

#include "model/Request.h"

#include <memory>

namespace clang {
class ASTConsumer;
class FunctionDecl;
}  // namespace clang

namespace skelc {

/// Returns a consumer for the parse, which does nothing unless the host compiler is g++.
std::unique_ptr<clang::ASTConsumer> imitateLayout(const Toolchain& toolchain);

/// Whether the function's own code uses one of the rare classes that Clang cannot lay out as g++ does.
bool usesInimitableLayout(const clang::FunctionDecl& function);

}  // namespace skelc
