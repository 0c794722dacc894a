#include "plan/sort_layout.hpp"

#include "support/range.hpp"

namespace skel::detail {

std::size_t SortLayout::valuesAt(std::size_t count) const {
  constexpr std::size_t gpuLine = 128;
  return roundUp(count * keys_.elementSize, std::max(values_.elementAlign, gpuLine));
}

SortStep SortLayout::sorting(Columns from, Columns to, std::size_t count,
                             const std::function<std::byte*(std::size_t)>& allocate) const {
  const SortOrder order = *static_cast<const SortOrder*>(call_.uniform);
  const std::size_t valueBytes =
      spareValueBytes(order, values_.elementSize, values_.elementAlign, count, from.values == to.values);
  std::size_t bytes = valuesAt(count) + roundUp(count * valueBytes, sizeof(std::uint64_t));
  // With this much more, CUB has room for its own tables beside a copy.
  constexpr std::size_t bytesPerTableByte = 22;
  if (order.bits != 0) bytes += bytesFor(count) / bytesPerTableByte;
  return {.from = from, .to = to, .spare = columnsIn(allocate(bytes), count), .spareBytes = bytes};
}

Columns SortLayout::mergeAll(std::vector<std::size_t> lengths, Columns from, Columns other,
                             const RunSortStep& run) const {
  std::erase(lengths, 0);
  for (; lengths.size() > 1; std::swap(from, other)) {
    // A run that has no partner is merged with nothing, which copies it.
    lengths.resize(roundUp(lengths.size(), 2));
    for (std::size_t pair = 0, first = 0; 2 * pair < lengths.size(); first += lengths[pair++]) {
      const std::size_t left = lengths[2 * pair];
      lengths[pair] = left + lengths[2 * pair + 1];
      run(StepKind::merge, lengths[pair], {.from = at(from, first), .to = at(other, first), .length = left});
    }
    lengths.resize(lengths.size() / 2);
  }
  return from;
}

}  // namespace skel::detail
