// A call in a template has a job for each instance, and the host compiler must pick the right program for
// each. This writes the tests on the job's type that tell them apart.
#pragma once

#include "model/TypeShape.h"

#include <map>
#include <set>

namespace skelc {

class Matcher {
 public:
  /// A constant expression in `Job` that holds for `shapes[which]` and for none after it, if there is one.
  std::optional<std::string> condition(const std::vector<TypeShape>& shapes, std::size_t which);

  /// What must precede the conditions.
  [[nodiscard]] const std::string& definitions() const { return definitions_; }
  [[nodiscard]] const std::set<int>& usedTags() const { return usedTags_; }

 private:
  /// The types in the same place in other instances, by instance.
  using Rivals = std::map<std::size_t, const TypeShape*>;

  /// Names a test that `shape` passes, and drops the rivals that fail it. Empty if none would.
  std::string test(const TypeShape& shape, Rivals& rivals, bool mayUseTags);

  std::map<std::string, std::string> names_;
  std::string definitions_;
  std::set<int> usedTags_;
};

}  // namespace skelc
