// Carries out rank 0's commands on this rank's devices.
#pragma once

#include "backends/mpi/node.hpp"

namespace skel::detail::mpi {

/// Returns after `stop`.
void serve(Neighbours neighbours);

}  // namespace skel::detail::mpi
