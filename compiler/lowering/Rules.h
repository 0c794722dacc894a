// Decides whether an entry may run on a device.
#pragma once

#include "analysis/FunctionAnalyses.h"
#include "analysis/PointsTo.h"
#include "lowering/SourceChecker.h"
#include "model/Model.h"

namespace skelc {

/// The names that lead to an object from a capture or a global, as in "state.u.data".
std::string pathInSource(const Objects& objects, unsigned object);

/// Returns every reason why the entry may not run there, but at most one for each line of the source.
std::vector<Refusal> findRefusals(const PointsTo& pointsTo, FunctionAnalyses& analyses,
                                  const SourceChecker& checker, const Tracer& tracer);

/// Returns the user's name for a host object or its part at `position`, such as "the global 'gain'".
std::string describe(const Objects& objects, unsigned object, Position position = {0, 1});

}  // namespace skelc
