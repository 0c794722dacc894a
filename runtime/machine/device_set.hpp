// The devices that a thread's calls are split between, and what such a call works with. The machine has one
// device set of all its devices, and each task of a farm has its own.
#pragma once

#include "machine/workspace.hpp"
#include "plan/partition.hpp"
#include "support/thread_pool.hpp"

namespace skel::detail {

struct DeviceSet {
  /// In the order of the devices.
  std::vector<Share> shares;
  /// Has a thread for each device but the first, which the caller drives while the others wake.
  ThreadPool threadPool;
  Workspace workspace;
};

/// This is null except on the thread of a farm's task.
inline constinit thread_local DeviceSet* devicesOfTask = nullptr;

}  // namespace skel::detail
