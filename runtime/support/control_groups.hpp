// Finds the Linux control groups (v1 and v2) that limit this process.
#pragma once

#include <string>
#include <vector>

namespace skel::detail {

struct ControlGroup {
  enum class Version : unsigned char { one, two };

  Version version;
  /// Holds the files with the group's limits.
  std::string folder;
};

/// The process's groups for a controller such as "cpu", and their ancestors, whose limits hold too. `root`
/// stands before every path.
std::vector<ControlGroup> controlGroups(const std::string& controller, const std::string& root);

}  // namespace skel::detail
