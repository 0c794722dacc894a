// Turns a source file and edits into one text that means the same in any folder.
//
// A header with an edit is copied in where it is included, and so are the headers that include it. A macro
// call with an edit is replaced by its expansion. Every line keeps its file name and number.
#pragma once

#include "parse/Unit.h"
#include "rewrite/Edit.h"

namespace skelc {

/// Edits of one kind on one token apply from the outside in.
std::string splice(const Unit& unit, const std::vector<Edit>& edits, const std::vector<Move>& moves = {});

/// Returns the command line's -D and -U as directives, since the device code was translated under them.
std::string commandLineMacros(const Unit& unit);

/// Returns directives that undefine the user's macros, so that generated code can follow.
std::string undefineUserMacros(const Unit& unit);

/// Returns the token that the parser sees after this one.
clang::Token nextToken(const Unit& unit, clang::SourceLocation token);

}  // namespace skelc
