// Sorts, runs of keys, and segments.
#include "keys.hpp"
#include "ours.hpp"

namespace bench {
namespace {

Digest sortNumbers(Timer& timer, std::size_t count) {
  const auto keys = randomVector<std::uint32_t>(count);
  skel::Vector<std::uint32_t> sorted(count);
  measureAndWait(timer, [&] { skel::sort(keys, skel::into(sorted)); });
  return digestOf(sorted);
}

Digest sortPairs(Timer& timer, std::size_t count) {
  const auto keys = randomVector<std::uint32_t>(count);
  const auto values = randomVector<std::uint32_t>(count, 1);
  skel::Vector<std::uint32_t> sorted;
  measureAndWait(timer, [&] { sorted = skel::sortByKey(keys, values).second; });
  return digestOf(sorted);
}

Digest sortByComparison(Timer& timer, std::size_t count) {
  const auto records = skel::map(RandomRecord{}, skel::indices(count));
  skel::Vector<Record> sorted(count);
  measureAndWait(timer, [&] { skel::sort(IsBefore{}, records, skel::into(sorted)); });
  return digestOf(sorted);
}

Digest sortByPair(Timer& timer, std::size_t count) {
  const auto records = skel::map(RandomRecord{}, skel::indices(count));
  const auto key = [](const Record& record) { return std::pair(record.major, record.minor); };
  skel::Vector<Record> sorted(count);
  measureAndWait(timer, [&] { skel::sortBy(key, records, skel::into(sorted)); });
  return digestOf(sorted);
}

template <std::uint32_t Length> Digest reduceRuns(Timer& timer, std::size_t count) {
  const auto keys = skel::map(RunKey<Length>{}, skel::indices(count));
  const auto values = skel::map(SmallWhole{}, skel::indices(count));
  skel::Vector<float> sums;
  measureAndWait(timer, [&] { sums = skel::reduceByKey(std::plus<>{}, keys, values).second; });
  return digestOf(sums);
}

Digest scanRuns(Timer& timer, std::size_t count) {
  const auto keys = skel::map(RunKey<256>{}, skel::indices(count));
  const auto values = skel::map(SmallWhole{}, skel::indices(count));
  skel::Vector<float> sums(count);
  measureAndWait(timer, [&] { skel::scanByKey(std::plus<>{}, keys, values, skel::into(sums)); });
  return digestOf(sums);
}

Digest reduceSegments(Timer& timer, std::size_t count) {
  const auto values = skel::map(SmallWhole{}, skel::indices(count));
  const skel::Vector<int> offsets(powerLawOffsets(count));
  skel::Vector<float> sums;
  measureAndWait(timer, [&] { sums = skel::reduceSegments(std::plus<>{}, values, offsets, 0.F); });
  return digestOf(sums);
}

const Row rows[] = {
    {"sort", keyCount, 0.95, sortNumbers},
    {"sortByKey", keyCount, 0.95, sortPairs},
    {"sort of records", keyCount / 4, 0.95, sortByComparison},
    {"sortBy a pair", keyCount / 4, 2, sortByPair},
    {"reduceByKey, runs of 1", keyCount, 1, reduceRuns<1>},
    {"reduceByKey, runs of 256", keyCount, 1, reduceRuns<256>},
    {"reduceByKey, runs of 2^20", keyCount, 1, reduceRuns<1U << 20U>},
    {"scanByKey, runs of 256", keyCount, 0.95, scanRuns},
    {"reduceSegments, power law", keyCount, 8, reduceSegments},
};

}  // namespace
}  // namespace bench
