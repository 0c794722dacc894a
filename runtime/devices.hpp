// Starts the devices that the settings name.
#pragma once

#include "backend.hpp"

#include <memory>

namespace skel::detail {

struct OpenDevices {
  std::vector<std::unique_ptr<Backend>> backends;
  /// One for each.
  std::vector<double> weights;
};

enum class CpuMemory : std::uint8_t { inPlace, own };

OpenDevices openDevices(std::span<const DeviceChoice> choices, std::size_t cpuThreads, CpuMemory cpuMemory);

/// Under MPI, data beyond this is never put on rank 0 alone unless the host asks for it.
inline constexpr std::size_t mostBytesForOneRank = std::size_t{64} << 20;

/// Starts the devices of every MPI rank. Null unless the program runs as several.
inline constinit std::add_pointer_t<OpenDevices()> openDevicesOfRanks = nullptr;

}  // namespace skel::detail
