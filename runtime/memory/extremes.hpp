// Finds the least and greatest of the numbers that subscripts are loaded from.
#pragma once

#include "memory/registry.hpp"
#include "plan/call_formula.hpp"

namespace skel::detail {

/// Looks in host memory, where the source's first element is at `elements`. `program` is
/// Subscripts::findExtremes.
formulas::Extremes extremesOnHost(const Program& program, const Numbers& numbers, const std::byte* elements);

/// Fetches a container's numbers to a device, which the call would do anyway, and looks there.
formulas::Extremes extremesOnDevice(const Program& program, const Numbers& numbers, std::size_t device,
                                    Where where, Registry& registry);

}  // namespace skel::detail
