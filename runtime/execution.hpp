#pragma once

#include "machine.hpp"

namespace skel::detail {

/// Carries out a call, as `run` promises. The call's containers and the machine are locked, and the machine
/// is open. Everything is allocated and every input is in place before any device writes.
void execute(const Call& call, Machine& machine);

}  // namespace skel::detail
