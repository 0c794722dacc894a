// Questions about the text as written, which has what the preprocessor or a template has left out of the AST.
#pragma once

#include "parse/Unit.h"

namespace skelc {

/// The source text from one token to another, or none if they are not in one file.
llvm::StringRef textBetween(const Unit& unit, clang::SourceLocation first, clang::SourceLocation last);

/// The host compiler may take another branch of an #if than skelc did.
bool hasDirective(llvm::StringRef text);

unsigned timesNamed(llvm::StringRef name, llvm::StringRef text);

}  // namespace skelc
