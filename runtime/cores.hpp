// How many cores this process may use.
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

}  // namespace skel::detail
