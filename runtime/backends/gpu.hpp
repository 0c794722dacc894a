// The GPUs. backends/cuda/ defines these for skel_cuda, and no_gpu.cpp for skel_cpu.
#pragma once

#include "device/backend.hpp"
#include "device/settings.hpp"

#include <memory>

namespace skel::detail {

/// Finds none, and says why, where there is no driver or it cannot be used.
GpuCensus findGpus();

/// The UUID of a GPU that `findGpus` has counted, as 16 bytes.
std::string gpuUuid(std::size_t ordinal);

/// One logical device for each ordinal. Cards copy directly to each other where that works, unless
/// SKEL_PEER_COPIES is 0.
std::vector<std::unique_ptr<Backend>> openGpus(std::span<const std::size_t> ordinals);

}  // namespace skel::detail
