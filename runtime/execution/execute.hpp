// Chooses the devices for a call, and one of the two executors of its schedule.
#pragma once

#include "execution/call_locks.hpp"
#include "execution/inspector.hpp"
#include "execution/tuner.hpp"

namespace skel::detail {

/// Carries out a call, as `run` promises. The machine is open. Everything is allocated and every input is in
/// place before any device writes.
void execute(const Call& call, Registry& registry, Inspector& inspector, Tuner& tuner, CallLocks& locks);

/// Runs a call with all of its data on the devices. If one of them is full while the call can still start
/// again, this returns that shortage.
std::optional<OutOfMemory> runResident(const Call& call, Shares shares, Inspector& inspector,
                                       Registry& registry, CallLocks& locks);

/// Runs a call chunk by chunk. Throws, with every container unchanged, if what cannot be split does not fit.
void runStreamed(const Call& call, Shares shares, Registry& registry);

}  // namespace skel::detail
