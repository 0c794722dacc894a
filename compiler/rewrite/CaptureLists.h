// Pins the layout of closures. A launch copies captures by their offsets under Clang, but compilers disagree
// on what `[=]` and `[&]` capture and in which order. They agree on a list that is written out.
#pragma once

#include "calls/Survey.h"
#include "rewrite/Edit.h"

namespace skelc {

struct PinnedCaptures {
  std::vector<Edit> edits;
  /// In some instance of a template, a lambda's new list changes what it captures, so Clang must see that
  /// list too.
  bool changesLayout = false;
};

/// Where a lambda captures a reference to a global by copy, g++ copies the global and Clang does not. These
/// edits make both copy it.
std::vector<Edit> copyReferencedGlobals(const Unit& unit, const Survey& survey);

PinnedCaptures pinCaptures(const Unit& unit, const Survey& survey,
                           llvm::ArrayRef<const clang::CXXRecordDecl*> closures, Diagnostics& diagnostics);

}  // namespace skelc
