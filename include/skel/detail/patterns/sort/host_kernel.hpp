// The host kernel of sorts. The runtime shares a sort among threads by giving each a part, and merging those.
#pragma once

#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/sort/descriptor.hpp>
#include <skel/detail/patterns/sort/sequential.hpp>

namespace skel::detail::patterns {

template <class Body> void hostKernel(Sort /*pattern*/, const Step& step) {
  using Key = SortKey<Body>;
  using Value = SortValue<Body>;
  const SortStep& sort = *step.sort;
  const OrderOfKeys<Body> less{cpu::contextOf<Body>(step),
                               cpu::load<SortOrder>(step.uniform, 0).isDescending};
  if (step.kind == StepKind::sort) {
    if constexpr (sortsNumbers<Body>) {
      // Below this, counting digits takes longer than comparing.
      if (step.count > 32 * sizeof(Key)) return sortByDigits<Key, Value>(sort, step.count, less.isDescending);
    }
    mergeSort<Key, Value>(sort, step.count, less);
  } else if (step.kind == StepKind::merge) {
    mergeRuns<Key, Value>({sort.from}, 0, sort.length, sort.length + sort.gap, step.count + sort.gap,
                          {sort.to}, 0, less);
  } else if (step.kind == StepKind::sample) {
    for (std::size_t k = 0; k < step.count; ++k)
      Table<Key, NoValue>{{sort.pivots}}.put(k, {sort.from}, sort.positions[k]);
  } else {
    for (std::size_t k = 0; k < step.count; ++k) rankPivot<Key>(sort, k, less);
  }
}

}  // namespace skel::detail::patterns
