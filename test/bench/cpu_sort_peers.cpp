// The parallel sorts of libstdc++, over oneTBB, and of Boost. They work in place, so like the product's rows
// they start from a copy of the input, which all threads make.
#include "cpu.hpp"
#include "keys.hpp"

#include <boost/sort/sort.hpp>

#include <execution>

namespace bench {
namespace {

template <class Make, class Sort> Contender sorting(Make make, Sort sort) {
  return [=](Timer& timer, std::size_t count) {
    std::vector<decltype(make(0))> input(count);
    for (std::size_t i = 0; i < count; ++i) input[i] = make(i);
    auto sorted = input;
    timer.measure([&] {
      std::copy(std::execution::par, input.begin(), input.end(), sorted.begin());
      sort(sorted.begin(), sorted.end());
    });
    return sample(count, [&](std::size_t i) { return summary(sorted[i]); });
  };
}

template <class Make, class Less> void addPeers(const std::string& work, Make make, Less less) {
  const std::string row = cpuRowName(work, sortedCount);
  const auto add = [&](const char* name, auto sort) { const Peer peer(row, name, sorting(make, sort)); };
  add("std::stable_sort(par)",
      [=](auto first, auto last) { std::stable_sort(std::execution::par, first, last, less); });
  add("Boost's parallel_stable_sort",
      [=](auto first, auto last) { boost::sort::parallel_stable_sort(first, last, less, cpuCores()); });
  add("Boost's sample_sort",
      [=](auto first, auto last) { boost::sort::sample_sort(first, last, less, cpuCores()); });
  // Equal numbers cannot be told apart, so a sort that is not stable will do.
  if constexpr (std::is_arithmetic_v<decltype(make(0))>)
    add("Boost's block_indirect_sort",
        [](auto first, auto last) { boost::sort::block_indirect_sort(first, last, cpuCores()); });
}

[[maybe_unused]] const bool added = [] {
  addPeers("sort", Random<std::uint32_t>{}, std::less<>{});
  addPeers("sort of records", RandomRecord{}, IsBefore{});
  addPeers("sortBy a pair", RandomRecord{}, IsBefore{});
  return true;
}();

}  // namespace
}  // namespace bench
