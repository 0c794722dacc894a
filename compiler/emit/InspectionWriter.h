// Writes the part of an entry that the host runs to find what it touches behind raw pointers.
#pragma once

#include "emit/FunctionWriter.h"

namespace skelc {

/// Defines `void name_inspect(const InspectionStep&)`, as skel/detail/contract/pointers.hpp describes it.
std::string writeInspection(EntryScope& scope, const Inspection& inspection);

}  // namespace skelc
