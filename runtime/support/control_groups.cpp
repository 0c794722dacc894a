#include "support/control_groups.hpp"

#include <fstream>
#include <optional>
#include <sstream>

namespace skel::detail {
namespace {

using Version = ControlGroup::Version;

bool lists(const std::string& commaList, const std::string& word) {
  return (',' + commaList + ',').find(',' + word + ',') != std::string::npos;
}

/// The process's group, from lines of the form `id:controllers:path`.
std::optional<std::string> ownGroup(const std::string& controller, const std::string& root, Version version) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (version == Version::two ? id == "0" : lists(controllers, controller)) return path;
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
std::optional<Mount> mountOf(const std::string& controller, const std::string& line) {
  std::istringstream words(line);
  Mount mount{};
  std::string word;
  std::string type;
  std::string options;
  words >> word >> word >> word >> mount.top >> mount.folder;
  while (words >> word && word != "-") {
  }
  words >> type >> word >> options;
  if (type != "cgroup2" && !(type == "cgroup" && lists(options, controller))) return std::nullopt;
  mount.version = type == "cgroup2" ? Version::two : Version::one;
  return mount;
}

/// The way from a mount's top to a group: empty, or starting with a slash. A container may see only the top.
std::string pathBelow(const std::string& top, const std::string& group) {
  if (top == "/") return group == "/" ? "" : group;
  return group.starts_with(top + '/') ? group.substr(top.size()) : "";
}

}  // namespace

std::vector<ControlGroup> controlGroups(const std::string& controller, const std::string& root) {
  std::vector<ControlGroup> groups;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::optional<Mount> mount = mountOf(controller, line);
    const std::optional<std::string> group =
        mount ? ownGroup(controller, root, mount->version) : std::nullopt;
    if (!group) continue;
    for (std::string path = pathBelow(mount->top, *group);;) {
      groups.push_back({mount->version, (root + mount->folder).append(path)});
      const std::size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return groups;
}

}  // namespace skel::detail
