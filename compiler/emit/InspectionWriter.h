// Writes the part of an entry that the host runs to find what it touches behind raw pointers.
#pragma once

#include "emit/FunctionWriter.h"

namespace skelc {

/// Sets WrittenFunctions::inspection.
void writeInspection(EntryScope& scope, const Inspection& inspection);

}  // namespace skelc
