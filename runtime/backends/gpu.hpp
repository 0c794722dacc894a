// The GPUs. backends/cuda/ defines these for skel_cuda, and no_gpu.cpp for skel_cpu.
#pragma once

#include "backend.hpp"
#include "settings.hpp"

#include <memory>

namespace skel::detail {

/// Finds none, and says why, where there is no driver or it cannot be used.
GpuCensus findGpus();

/// One logical device for each ordinal, with direct copies enabled between the cards that allow them.
std::vector<std::unique_ptr<Backend>> openGpus(std::span<const std::size_t> ordinals);

}  // namespace skel::detail
