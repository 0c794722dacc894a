// Carries out rank 0's commands on this rank's devices.
#pragma once

#include <cstddef>

namespace skel::detail::mpi {

/// Returns after `stop`. `coreSharers` ranks divide this one's cores.
void serve(std::size_t coreSharers);

}  // namespace skel::detail::mpi
