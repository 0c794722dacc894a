// What a rank shares with the others on its machine.
#pragma once

#include <cstddef>

namespace skel::detail::mpi {

struct Neighbours {
  /// The ranks that see the same GPUs, and this one's place among them.
  std::size_t gpuSharer = 0;
  std::size_t gpuSharers = 1;
  /// The ranks that may run on any of this one's cores, itself included.
  std::size_t coreSharers = 1;
};

/// Every rank calls it, before it starts a thread.
Neighbours meetNeighbours();

/// Whether the library says that it takes GPUs' addresses.
bool isCudaAware();

}  // namespace skel::detail::mpi
