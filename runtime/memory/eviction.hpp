// Moves containers off a device that is full, or that is about to shut down.
#pragma once

#include "memory/registry.hpp"

namespace skel::detail {

/// Evicts a container that could not grow in place, or else some that the call does not use. Returns false if
/// there are none, so that the call must be streamed. Throws `shortage` if that cannot help either.
bool makeRoomFor(const OutOfMemory& shortage, const Call& call, Registry& registry);

}  // namespace skel::detail
