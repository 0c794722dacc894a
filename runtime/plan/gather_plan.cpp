#include "plan/gather_plan.hpp"

namespace skel::detail {

InlineVector<Range, 8> planHomes(std::span<const Need> needs, std::size_t elementSize) {
  // Below this, queueing a copy for each pair of devices takes longer than sending all from one.
  constexpr std::size_t leastBytesToShareOut = std::size_t{8} << 20;
  const auto isSmallAndSame = [&](const Need& need) {
    return need.wanted == needs.front().wanted && need.wanted.size() * elementSize < leastBytesToShareOut;
  };
  const bool hasOneHome = std::ranges::all_of(needs, isSmallAndSame);
  InlineVector<Range, 8> homes;
  std::size_t begin = 0;
  for (auto need = needs.begin(); need != needs.end();) {
    const auto next =
        std::find_if(need, needs.end(), [&](const Need& other) { return other.holder != need->holder; });
    const std::size_t end = hasOneHome || next == needs.end() ? SIZE_MAX : next->blockBegin;
    for (; need != next; ++need) homes.push_back(intersection({begin, end}, need->wanted));
    begin = end;
  }
  return homes;
}

}  // namespace skel::detail
