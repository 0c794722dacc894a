#include "merge_plan.hpp"

namespace skel::detail {
namespace {

void halve(MergePlan& plan, const Partition& partition, Range replicas, Range owners, std::size_t round) {
  if (owners.empty()) return;
  if (replicas.size() <= MergePlan::mostMergedDirectly) {
    for (std::size_t owner = owners.begin; owner < owners.end; ++owner) plan.sources[owner] = replicas;
    return;
  }
  // The second round is for the replica that has no partner.
  plan.rounds.resize(std::max(plan.rounds.size(), round + 2));
  const auto half = [](Range range, std::size_t side) {
    return evenShare(range.size(), 2, side).shifted(range.begin);
  };
  for (const std::size_t side : {0, 1}) {
    const Range takers = half(replicas, side);
    const Range givers = half(replicas, 1 - side);
    const Range served = half(owners, side);
    if (served.empty()) continue;
    const Range elements{partition.block(served.begin).begin, partition.block(served.end - 1).end};
    for (std::size_t k = 0; k < givers.size(); ++k) {
      plan.rounds[round + k / takers.size()].push_back(
          {givers.begin + k, takers.begin + k % takers.size(), elements});
    }
    halve(plan, partition, takers, served, round + 2);
  }
}

}  // namespace

MergePlan planMerge(std::size_t replicas, const Partition& owners) {
  MergePlan plan;
  plan.sources.resize(owners.parts());
  halve(plan, owners, {0, replicas}, {0, owners.parts()}, 0);
  return plan;
}

}  // namespace skel::detail
