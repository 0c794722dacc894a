// Makes Clang lay classes out as g++ does. They disagree on which classes are plain old data, and only other
// classes have their tail padding reused, or keep their alignment in a packed class.
#pragma once

#include "Translate.h"

#include <memory>

namespace clang {
class ASTConsumer;
}

namespace skelc {

/// A consumer for the parse. It does nothing unless the host compiler is g++.
std::unique_ptr<clang::ASTConsumer> imitateLayout(const Toolchain& toolchain);

}  // namespace skelc
