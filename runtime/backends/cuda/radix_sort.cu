// CUB's radix sorts for keys of one type, which the build names. Each type has an object of its own, so that
// a program only links, and a driver only compiles, those that it uses.
#include <skel/detail/contract/sorting.hpp>

// The program may use another CUB, or this one built for other GPUs.
#define THRUST_CUB_WRAPPED_NAMESPACE skel_private
#define CCCL_DISABLE_NVTX
#include <cub/device/device_radix_sort.cuh>

namespace skel::detail {
namespace {

namespace cub = skel_private::cub;

template <bool HasValues, class Count, class... Arrays>
cudaError_t callCub(RadixSort& sort, Count count, void* stream, Arrays&&... arrays) {
  using Cub = cub::DeviceRadixSort;
  const auto call = [&](auto algorithm) {
    return algorithm(sort.temporary, sort.temporaryBytes, arrays..., count, 0, int{sort.order.bits},
                     static_cast<cudaStream_t>(stream));
  };
  if constexpr (hasEveryOrder<SKEL_KEY> && HasValues) {
    if (sort.order.isDescending) return call([](auto&&... all) { return Cub::SortPairsDescending(all...); });
  } else if constexpr (hasEveryOrder<SKEL_KEY>) {
    if (sort.order.isDescending) return call([](auto&&... all) { return Cub::SortKeysDescending(all...); });
  }
  if constexpr (HasValues) {
    return call([](auto&&... all) { return Cub::SortPairs(all...); });
  } else {
    return call([](auto&&... all) { return Cub::SortKeys(all...); });
  }
}

template <class T> cub::DoubleBuffer<T> bothOf(std::byte* from, std::byte* to) {
  return {reinterpret_cast<T*>(from), reinterpret_cast<T*>(to)};
}

}  // namespace

template <class Key, std::size_t ValueBytes> int radixSort(void* argument, void* stream) {
  RadixSort& sort = *static_cast<RadixSort*>(argument);
  auto keys = bothOf<Key>(sort.from.keys, sort.to.keys);
  // CUB would take an earlier error of this thread's for its own.
  cudaGetLastError();

  cudaError_t status = cudaSuccess;
  if constexpr (ValueBytes == 0) {
    status = sort.overwrites ? callCub<false>(sort, sort.count, stream, keys)
                             : callCub<false>(sort, sort.count, stream, keys.Current(), keys.Alternate());
  } else {
    auto values = bothOf<std::conditional_t<ValueBytes == 8, std::uint64_t, std::uint32_t>>(sort.from.values,
                                                                                            sort.to.values);
    const auto sortPairs = [&](auto count) {
      return sort.overwrites ? callCub<true>(sort, count, stream, keys, values)
                             : callCub<true>(sort, count, stream, keys.Current(), keys.Alternate(),
                                             values.Current(), values.Alternate());
    };
    // Only for pairs of words does CUB take larger tiles with a narrow count, which saves an eighth.
    using Narrow = std::conditional_t<sizeof(Key) == 4 && ValueBytes == 4, std::uint32_t, std::uint64_t>;
    status = sort.count <= INT32_MAX ? sortPairs(static_cast<Narrow>(sort.count)) : sortPairs(sort.count);
  }
  sort.endsInFrom = sort.overwrites && keys.selector == 0;
  return status;
}

template int radixSort<SKEL_KEY, 0>(void*, void*);
template int radixSort<SKEL_KEY, 4>(void*, void*);
template int radixSort<SKEL_KEY, 8>(void*, void*);

}  // namespace skel::detail
