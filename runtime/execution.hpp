#pragma once

#include "call_locks.hpp"

namespace skel::detail {

/// Carries out a call, as `run` promises. The machine is open. Everything is allocated and every input is in
/// place before any device writes.
void execute(const Call& call, Machine& machine, CallLocks& locks);

}  // namespace skel::detail
