// Writes an operator that can be separated (plan/Separability.h) as functions of one slice each.
#pragma once

#include "emit/FunctionWriter.h"

namespace skelc {

/// Returns `name_slice<Kind>`, which takes what the entry does, but pointers to one slice. Slices with the
/// same code are of one kind. Notes each slice's kind in `scope.written`, unless there are too many kinds to
/// gain.
std::string writeSlices(EntryScope& scope, const Separation& separation);

}  // namespace skelc
