// How the replicas of a container are merged into the blocks of its owners. Plain values.
//
// A few replicas go straight to each owner. More are first halved, as in a butterfly: one half of the
// replicas absorbs the first half of the blocks from the other, and gives it the rest.
#pragma once

#include "partition.hpp"

#include <vector>

namespace skel::detail {

struct MergePlan {
  static constexpr std::size_t mostMergedDirectly = 8;

  struct Absorption {
    std::size_t from;
    std::size_t into;
    Range elements;
  };

  /// In one round, no replica absorbs twice.
  std::vector<std::vector<Absorption>> rounds;
  /// For each owner, the replicas that hold what was written to its block after the last round.
  std::vector<Range> sources;
};

MergePlan planMerge(std::size_t replicas, const Partition& owners);

}  // namespace skel::detail
