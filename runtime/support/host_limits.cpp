#include "support/host_limits.hpp"

#include "support/control_groups.hpp"

#include <sched.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <thread>

namespace skel::detail {
namespace {

std::size_t coresInAffinityMask() {
  // One cpu_set_t holds 1024 cores, and the kernel refuses a mask that is shorter than its own.
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) == 0)
    return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  return std::max(1U, std::thread::hardware_concurrency());
}

/// No quota reads as "max" in v2 and -1 in v1.
std::optional<std::size_t> quotaOf(const ControlGroup& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (group.version == ControlGroup::Version::two) {
    std::ifstream(group.folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(group.folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group.folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::size_t>((quota - 1) / period + 1);
}

HostMemory installedMemory() {
  struct sysinfo system{};
  if (sysinfo(&system) != 0) return {SIZE_MAX, SIZE_MAX};
  return {system.totalram * system.mem_unit, (system.totalram + system.totalswap) * system.mem_unit};
}

/// No limit reads as "max" in v2, and as a huge number in v1.
void lowerToLimit(std::size_t& bytes, const std::string& file) {
  if (std::size_t limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
}

}  // namespace

std::optional<std::size_t> coresInQuota(const std::string& root) {
  std::optional<std::size_t> tightest;
  for (const ControlGroup& group : controlGroups("cpu", root)) {
    const std::optional<std::size_t> quota = quotaOf(group);
    if (quota && (!tightest || quota < tightest)) tightest = quota;
  }
  return tightest;
}

std::size_t availableCores() {
  static const std::optional<std::size_t> quota = coresInQuota();
  const std::size_t cores = coresInAffinityMask();
  return std::min(cores, quota.value_or(cores));
}

HostMemory withinGroupLimits(HostMemory installed, const std::string& root) {
  auto [physical, total] = installed;
  std::size_t swap = total - physical;
  for (const auto& [version, folder] : controlGroups("memory", root)) {
    if (version == ControlGroup::Version::two) {
      lowerToLimit(physical, folder + "/memory.max");
      lowerToLimit(swap, folder + "/memory.swap.max");
    } else {
      lowerToLimit(physical, folder + "/memory.limit_in_bytes");
      lowerToLimit(total, folder + "/memory.memsw.limit_in_bytes");
    }
  }
  return {std::min(physical, total), std::min(physical + swap, total)};
}

HostMemory hostMemory() {
  static const HostMemory memory = withinGroupLimits(installedMemory());
  return memory;
}

}  // namespace skel::detail
