// The devices that a thread's calls are split between, and what such a call works with. The machine has one
// crew of all its devices, and each task of a farm has its own.
#pragma once

#include "partition.hpp"
#include "team.hpp"
#include "workspace.hpp"

namespace skel::detail {

struct Crew {
  /// In the order of the devices.
  std::vector<Share> shares;
  /// The caller drives the first device, which is then at work while the other threads wake.
  Team team;
  Workspace workspace;
};

/// Null except on the thread of a farm's task.
inline constinit thread_local Crew* crewOfTask = nullptr;

}  // namespace skel::detail
