#include "cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <thread>

namespace skel::detail {
namespace {

enum class Version : std::uint8_t { one, two };

std::size_t coresInAffinityMask() {
  // One cpu_set_t holds 1024 cores, and the kernel refuses a mask that is shorter than its own.
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) == 0)
    return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  return std::max(1U, std::thread::hardware_concurrency());
}

bool namesCpu(const std::string& commaList) {
  return (',' + commaList + ',').find(",cpu,") != std::string::npos;
}

/// The process's group, from lines of the form `id:controllers:path`.
std::optional<std::string> ownGroup(const std::string& root, Version version) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (version == Version::two ? id == "0" : namesCpu(controllers)) return path;
  }
  return std::nullopt;
}

struct Mount {
  Version version;
  /// The group that appears at `folder`.
  std::string top;
  std::string folder;
};

/// Takes a line of the form `id parent device top folder ... - type source options`.
std::optional<Mount> cpuMount(const std::string& line) {
  std::istringstream words(line);
  Mount mount{};
  std::string word;
  std::string type;
  std::string options;
  words >> word >> word >> word >> mount.top >> mount.folder;
  while (words >> word && word != "-") {
  }
  words >> type >> word >> options;
  if (type != "cgroup2" && !(type == "cgroup" && namesCpu(options))) return std::nullopt;
  mount.version = type == "cgroup2" ? Version::two : Version::one;
  return mount;
}

/// The way from a mount's top to a group: empty, or starting with a slash. A container may see only the top.
std::string pathBelow(const std::string& top, const std::string& group) {
  if (top == "/") return group == "/" ? "" : group;
  return group.starts_with(top + '/') ? group.substr(top.size()) : "";
}

/// No quota reads as "max" in v2 and -1 in v1.
std::optional<std::size_t> quotaOf(const std::string& folder, Version version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == Version::two) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<std::size_t>((quota - 1) / period + 1);
}

}  // namespace

std::optional<std::size_t> coresInQuota(const std::string& root) {
  std::optional<std::size_t> tightest;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::optional<Mount> mount = cpuMount(line);
    const std::optional<std::string> group = mount ? ownGroup(root, mount->version) : std::nullopt;
    if (!group) continue;
    for (std::string path = pathBelow(mount->top, *group);;) {
      const std::optional<std::size_t> quota = quotaOf((root + mount->folder).append(path), mount->version);
      if (quota && (!tightest || quota < tightest)) tightest = quota;
      const std::size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return tightest;
}

std::size_t availableCores() {
  static const std::optional<std::size_t> quota = coresInQuota();
  const std::size_t cores = coresInAffinityMask();
  return std::min(cores, quota.value_or(cores));
}

}  // namespace skel::detail
