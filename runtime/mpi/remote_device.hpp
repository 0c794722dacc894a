// A device that a rank serves, as rank 0's Machine sees it. Work is sent off and not waited for, as on a GPU.
#pragma once

#include "device/backend.hpp"
#include "mpi/protocol.hpp"

namespace skel::detail::mpi {

/// `number` is its place among the rank's devices.
std::unique_ptr<Backend> openRemote(int rank, std::uint32_t number, std::size_t devicesOfRank,
                                    const DeviceOffer& offer);

}  // namespace skel::detail::mpi
