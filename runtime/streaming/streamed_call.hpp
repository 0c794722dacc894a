// Runs a call that does not fit its devices. Its elements stay on the host and pass through the devices in
// chunks, each a whole subtree of the fixed tree, so the results have the bits that they would have in
// memory.
#pragma once

#include "machine.hpp"

namespace skel::detail {

/// Throws, with every container unchanged, if what cannot be split does not fit.
void stream(const Call& call, Shares shares, Machine& machine);

}  // namespace skel::detail
