// Turns a source file and edits into one text that means the same in any folder.
//
// A header with an edit is copied in where it is included, and so are the headers that include it. A macro
// call with an edit is replaced by its expansion. Every line keeps its file name and number.
#pragma once

#include "frontend/Edit.h"
#include "frontend/Unit.h"

namespace skelc {

/// Edits of one kind on one token apply from the outside in.
std::string splice(const Unit& unit, const std::vector<Edit>& edits, const std::vector<Move>& moves = {});

/// The command line's -D and -U, as directives: the device code has been fixed under them.
std::string commandLineMacros(const Unit& unit);

/// Directives that undefine the user's macros, so that generated code can follow.
std::string undefineUserMacros(const Unit& unit);

/// The token after this one, in the parser's order.
clang::Token nextToken(const Unit& unit, clang::SourceLocation token);

}  // namespace skelc
