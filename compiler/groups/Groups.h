// Finds the groups of calls (skel/detail/contract/fusion.hpp) between which nothing can be observed. Within
// one, even a call that returns a total, uses host memory or may fail can wait for the last.
#pragma once

#include "calls/Survey.h"
#include "model/Model.h"
#include "rewrite/Edit.h"

namespace skelc {

/// All instances of the calls must agree on it, as they share the text.
struct Group {
  /// Each comes after those whose results it takes.
  std::vector<std::size_t> sites;
  /// As in skel::detail::Member.
  std::vector<bool> makesPrivateResult;
  std::vector<Move> moves;

  bool operator==(const Group&) const = default;
};

struct Groups {
  std::vector<Group> all;
  /// For --report, by site: why a call is not in the group of the one before it.
  std::map<std::size_t, Note> notes;
};

Groups findGroups(const Unit& unit, const Survey& survey, const std::vector<CallSite>& sites);

}  // namespace skelc
