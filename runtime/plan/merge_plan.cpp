#include "plan/merge_plan.hpp"

#include "plan/partition.hpp"

#include <map>

namespace skel::detail {
namespace {

std::vector<IntervalSet> chooseOwners(std::span<const IntervalSet> written, std::span<const Range> homes) {
  std::vector<IntervalSet> owned(written.size());
  IntervalSet taken;
  for (std::size_t part = 0; part < written.size(); ++part) {
    for (const Range range : written[part].overlapping(homes[part]))
      owned[part].add(intersection(range, homes[part]));
    taken.add(owned[part]);
  }
  for (std::size_t part = 0; part < written.size(); ++part) {
    IntervalSet rest = written[part];
    for (const Range range : taken.overlapping(rest.span())) rest.remove(range);
    owned[part].add(rest);
    taken.add(rest);
  }
  return owned;
}

/// `unmerged` has, for each part, the elements for which it holds something that no other has absorbed.
void halve(MergePlan& plan, std::vector<IntervalSet>& unmerged, Range parts, std::size_t round) {
  if (parts.size() <= MergePlan::mostMergedDirectly) return;
  // The second round is for the part that has no partner.
  plan.rounds.resize(std::max(plan.rounds.size(), round + 2));
  for (const std::size_t side : {0, 1}) {
    const Range takers = evenShare(parts.size(), 2, side).shifted(parts.begin);
    const Range givers = evenShare(parts.size(), 2, 1 - side).shifted(parts.begin);
    IntervalSet served;
    for (std::size_t taker = takers.begin; taker < takers.end; ++taker) served.add(plan.owned[taker]);
    for (std::size_t k = 0; k < givers.size(); ++k) {
      for (const Range range : served.ranges())
        plan.rounds[round + k / takers.size()].push_back(
            {givers.begin + k, takers.begin + k % takers.size(), range});
      unmerged[givers.begin + k].remove(served);
    }
    halve(plan, unmerged, takers, round + 2);
  }
}

void absorbDirectly(MergePlan& plan, std::span<const IntervalSet> unmerged) {
  const std::size_t parts = unmerged.size();
  std::map<std::size_t, std::pair<Range, std::size_t>> ownersByEnd;
  for (std::size_t part = 0; part < parts; ++part) {
    for (const Range range : plan.owned[part].ranges()) ownersByEnd[range.end] = {range, part};
  }
  // In a round the givers all lie equally far round the ring, so that none has to serve several at once.
  std::map<std::size_t, MergePlan::Round> byDistance;
  for (std::size_t from = 0; from < parts; ++from) {
    for (const Range range : unmerged[from].ranges()) {
      for (auto next = ownersByEnd.upper_bound(range.begin); next != ownersByEnd.end(); ++next) {
        const auto [owned, into] = next->second;
        if (owned.begin >= range.end) break;
        if (into != from)
          byDistance[(from + parts - into) % parts].push_back({from, into, intersection(owned, range)});
      }
    }
  }
  for (auto& [distance, round] : byDistance) plan.rounds.push_back(std::move(round));
}

}  // namespace

MergePlan planMerge(std::span<const IntervalSet> written, std::span<const Range> homes) {
  MergePlan plan{chooseOwners(written, homes), {}};
  std::vector<IntervalSet> unmerged(written.begin(), written.end());
  if (std::ranges::count(written, written.front()) == std::ssize(written))
    halve(plan, unmerged, {0, written.size()}, 0);
  std::erase_if(plan.rounds, [](const MergePlan::Round& round) { return round.empty(); });
  plan.firstDirect = plan.rounds.size();
  absorbDirectly(plan, unmerged);
  return plan;
}

}  // namespace skel::detail
