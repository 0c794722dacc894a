// Whether the MPI library may be given a GPU's addresses, and when it must learn of that GPU.
#pragma once

#include "mpi/launcher.hpp"

namespace skel::detail::mpi {

/// SKEL_MPI_CUDA. Blank text leaves it to the library, and bad text throws skel::Error.
std::optional<bool> parseMpiCuda(std::string_view text);

/// Whether this library's MPIX_Query_cuda_support tells how it runs, and not only how it was built.
/// `version` is from MPI_Get_library_version.
bool answersAtRunTime(std::string_view version);

/// Whether the library will bind itself to the GPU that is current during MPI_Init.
bool needsGpuAtStart(const Environment& environment);

}  // namespace skel::detail::mpi
