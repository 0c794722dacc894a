// How the ranks divide the GPUs that SKEL_DEVICES leaves to them.
#pragma once

#include "device/settings.hpp"

#include <span>
#include <string>
#include <vector>

namespace skel::detail::mpi {

/// The ranks that see the same GPUs, and one's place among them.
struct GpuShare {
  std::size_t sharer = 0;
  std::size_t sharers = 1;

  friend bool operator==(const GpuShare&, const GpuShare&) = default;
};

/// `views` has each rank's GPUs as their UUIDs in order, since ordinals and CUDA_VISIBLE_DEVICES can be equal
/// for different cards. Only equal views are divided, so that no card stays idle.
std::vector<GpuShare> shareGpus(std::span<const std::string> views);

/// The devices of a rank with this share and this text for SKEL_DEVICES.
std::vector<DeviceChoice> chooseDevices(std::string_view text, GpuShare share);

}  // namespace skel::detail::mpi
