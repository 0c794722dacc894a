// What a rank shares with the others on its machine.
#pragma once

#include <cstddef>

namespace skel::detail::mpi {

/// The ranks that may run on any of this one's cores, itself included. Every rank calls it, before it starts
/// a thread.
std::size_t countCoreSharers();

}  // namespace skel::detail::mpi
