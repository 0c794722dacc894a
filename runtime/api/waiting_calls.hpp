// Lets calls wait for later ones (skel/detail/contract/fusion.hpp), in a batch for each thread. A thread
// locks batches, in the order of their numbers, before anything else.
#pragma once

#include <skel/detail/contract/call.hpp>

namespace skel::detail {

/// Runs the recorded calls that must come before this one, whose bindings are complete.
void settleContainers(const Call& call);

/// Runs the calls that wait, on whichever thread they were made.
void runWaitingCalls(const char* reason);

/// The first call would do it, and a fork must not come in the middle.
void createBatches();

/// These leave a failure to the next use of the call's containers.
void runRecordedQuietly(const char* reason) noexcept;
/// Leaves no call that could still run. The child would have no device for it.
void settleBeforeFork() noexcept;
void settleAtExit() noexcept;

}  // namespace skel::detail
