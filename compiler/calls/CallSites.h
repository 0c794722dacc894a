#pragma once

#include "calls/Survey.h"
#include "model/Model.h"

namespace skelc {

/// The file's skeleton calls in the order of its text, each with the jobs of all its instances.
std::vector<CallSite> findCallSites(const Unit& unit, const Survey& survey, Diagnostics& diagnostics);

}  // namespace skelc
