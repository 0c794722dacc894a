// Keeps the user's text meaning the same when nvcc compiles it. nvcc includes CUDA's headers first, and they
// declare names such as float3 and min, and more overloads of abs and sqrt, in the global namespace.
// Under the host compiler alone, these changes do nothing.
#pragma once

#include "frontend/Edit.h"
#include "frontend/Unit.h"

namespace skelc {

struct CudaGuards {
  std::vector<Edit> edits;
  /// The user's global types, which a macro renames throughout, and functions and variables, which edits do.
  std::set<std::string> types;
  std::set<std::string> values;
  /// Calls in templates that no one edit keeps right for every instance.
  std::vector<Place> unguarded;
};

CudaGuards guardAgainstCudaNames(const Unit& unit);

}  // namespace skelc
