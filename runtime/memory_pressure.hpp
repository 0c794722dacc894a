// What to do when a device is full.
#pragma once

#include "machine.hpp"

namespace skel::detail {

/// Evicts containers that the call does not use. False if there are none, so that the call must be streamed.
/// Throws `shortage` if that cannot help either.
bool makeRoomFor(const OutOfMemory& shortage, const Call& call, Machine& machine);

}  // namespace skel::detail
