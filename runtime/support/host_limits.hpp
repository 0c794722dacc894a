// How many cores and how much memory this process may use, within the limits of its Linux control groups.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace skel::detail {

/// The cores in the calling thread's affinity mask, or fewer if the process's CPU quota is less.
std::size_t availableCores();

/// The tightest CPU quota of the process's control groups (v1 and v2) and their ancestors, in cores rounded
/// up. `root` stands before every path that is read.
std::optional<std::size_t> coresInQuota(const std::string& root = "");

/// In bytes.
struct HostMemory {
  std::size_t physical = 0;
  /// Physical memory and swap.
  std::size_t total = 0;

  friend bool operator==(const HostMemory&, const HostMemory&) = default;
};

/// What the machine has, or less if the process's control groups allow less.
HostMemory hostMemory();

/// The part of `installed` that the control groups allow. `root` stands before every path that is read.
HostMemory withinGroupLimits(HostMemory installed, const std::string& root = "");

}  // namespace skel::detail
