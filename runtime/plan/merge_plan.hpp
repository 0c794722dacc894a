// How the elements that several parts of a call write are merged. Plain values.
//
// Each such element has one owner among its writers, which starts from its value. The others start from
// neutral elements, and the owner absorbs theirs. Many parts that all write the same are first halved, as in
// a butterfly: each half absorbs from the other what its own members own.
#pragma once

#include "support/interval_set.hpp"

#include <vector>

namespace skel::detail {

struct MergePlan {
  static constexpr std::size_t mostMergedDirectly = 8;

  struct Absorption {
    std::size_t from;
    std::size_t into;
    Range elements;
  };
  /// In one round, a part absorbs from one other at most.
  using Round = std::vector<Absorption>;

  /// For each part, the written elements whose values it has in the end.
  std::vector<IntervalSet> owned;
  /// There are none if no two parts write the same.
  std::vector<Round> rounds;
  /// The rounds from this one on change nothing that a later one absorbs.
  std::size_t firstDirect = 0;
};

/// Both lists have an entry for each part. A part owns what it writes in its home, and homes do not overlap.
MergePlan planMerge(std::span<const IntervalSet> written, std::span<const Range> homes);

}  // namespace skel::detail
