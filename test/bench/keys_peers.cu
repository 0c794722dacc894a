// CUB's sorts, keyed algorithms and segmented reduction. Like the product, they leave their inputs as they
// are.
#include "keys.hpp"
#include "peers.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>

namespace bench::peers {
namespace {

Digest sortNumbers(Timer& timer, std::size_t count) {
  auto keys = randomVector<std::uint32_t>(count);
  thrust::device_vector<std::uint32_t> sorted(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(storage, bytes, raw(keys), raw(sorted), int(count), 0, 32,
                                          stream());
  });
  return digestOf(sorted);
}

Digest sortPairs(Timer& timer, std::size_t count) {
  auto keys = randomVector<std::uint32_t>(count);
  auto values = randomVector<std::uint32_t>(count, 1);
  thrust::device_vector<std::uint32_t> sortedKeys(count);
  thrust::device_vector<std::uint32_t> sorted(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, raw(keys), raw(sortedKeys), raw(values),
                                           raw(sorted), int(count), 0, 32, stream());
  });
  return digestOf(sorted);
}

Digest mergeSort(Timer& timer, std::size_t count) {
  auto records = tabulated(count, RandomRecord{});
  thrust::device_vector<Record> sorted(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceMergeSort::StableSortKeysCopy(storage, bytes, raw(records), raw(sorted), int(count),
                                                    IsBefore{}, stream());
  });
  return digestOf(sorted);
}

template <std::uint32_t Length> Digest reduceRuns(Timer& timer, std::size_t count) {
  auto keys = tabulated(count, RunKey<Length>{});
  auto values = tabulated(count, SmallWhole{});
  thrust::device_vector<std::uint32_t> firstKeys(count);
  thrust::device_vector<float> sums(count);
  const std::shared_ptr<int> runs = pinned<int>();
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, raw(keys), raw(firstKeys), raw(values), raw(sums),
                                          runs.get(), cuda::std::plus<>{}, int(count), stream());
  });
  sums.resize(*runs);
  return digestOf(sums);
}

Digest scanRuns(Timer& timer, std::size_t count) {
  auto keys = tabulated(count, RunKey<256>{});
  auto values = tabulated(count, SmallWhole{});
  thrust::device_vector<float> sums(count);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(storage, bytes, raw(keys), raw(values), raw(sums), int(count),
                                              cuda::std::equal_to<>{}, stream());
  });
  return digestOf(sums);
}

Digest reduceSegments(Timer& timer, std::size_t count) {
  auto values = tabulated(count, SmallWhole{});
  thrust::device_vector<int> offsets(powerLawOffsets(count));
  thrust::device_vector<float> sums(offsets.size() - 1);
  measureCub(timer, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, raw(values), raw(sums), int(sums.size()),
                                           raw(offsets), raw(offsets) + 1, stream());
  });
  return digestOf(sums);
}

const Peer all[] = {
    {"sort", "CUB's radix sort", sortNumbers},
    {"sortByKey", "CUB's radix sort", sortPairs},
    {"sort of records", "CUB's merge sort", mergeSort},
    {"sortBy a pair", "CUB's merge sort", mergeSort},
    {"reduceByKey, runs of 1", "CUB", reduceRuns<1>},
    {"reduceByKey, runs of 256", "CUB", reduceRuns<256>},
    {"reduceByKey, runs of 2^20", "CUB", reduceRuns<1U << 20U>},
    {"scanByKey, runs of 256", "CUB", scanRuns},
    {"reduceSegments, power law", "CUB", reduceSegments},
};

}  // namespace
}  // namespace bench::peers
