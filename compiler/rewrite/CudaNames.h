// Keeps the user's text meaning the same when nvcc compiles it. nvcc includes CUDA's headers first, and they
// declare names such as float3 and min, and more overloads of abs and sqrt, in the global namespace.
// Under the host compiler alone, these changes do nothing.
#pragma once

#include "parse/Unit.h"
#include "rewrite/Edit.h"

namespace skelc {

struct CudaGuards {
  std::vector<Edit> edits;
  /// These global names clash with CUDA's. A macro renames the types, and `edits` rename the values.
  std::set<std::string> types;
  std::set<std::string> values;
  /// No single edit keeps these calls right in every instance of their template.
  std::vector<Place> unguarded;
};

CudaGuards guardAgainstCudaNames(const Unit& unit);

}  // namespace skelc
