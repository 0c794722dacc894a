// In place of runtime/backends/cuda/radix_sort.cu. It keeps to what CUB promises, and takes the liberties
// that CUB may.
#include <skel/detail/patterns/sort/sequential.hpp>

#include <stdexcept>
#include <vector>

namespace skel::detail {
namespace {

template <class Key, class Value> void sortAsCub(RadixSort& sort) {
  constexpr std::size_t tableBytes = 768;
  const std::size_t keyBytes = sort.count * sizeof(Key);
  const std::size_t needed = tableBytes + (sort.overwrites ? 0 : keyBytes + sort.count * valueBytes<Value>);
  if (sort.temporary == nullptr) {
    sort.temporaryBytes = needed;
    return;
  }
  if (sort.temporaryBytes < needed || overlap(sort.from, sort.to) ||
      (sort.order.isDescending && !hasEveryOrder<Key>))
    throw std::logic_error(
        "CUB was given too little memory, one array twice, or an order that was not compiled");
  constexpr int junk = 0xC3;
  std::memset(sort.temporary, junk, needed);

  std::vector<std::uint64_t> memory[4];
  for (std::vector<std::uint64_t>& array : memory) array.resize(sort.count);
  const auto columnsAt = [&](std::size_t k) {
    return Columns{reinterpret_cast<std::byte*>(memory[k].data()),
                   reinterpret_cast<std::byte*>(memory[k + 1].data())};
  };
  const auto digits = [&](Key key) {
    return std::uint64_t{orderedBits(key, sort.order.isDescending)} << (64U - sort.order.bits);
  };
  mergeSort<Key, Value>({.from = sort.from, .to = columnsAt(0), .spare = columnsAt(2)}, sort.count,
                        [&](Key a, Key b) { return digits(a) < digits(b); });
  sort.endsInFrom = sort.overwrites && (sort.order.bits + 7) / 8 % 2 == 0;
  if (sort.overwrites) {
    for (const Columns columns : {sort.from, sort.to}) {
      std::memset(columns.keys, junk, keyBytes);
      if (valueBytes<Value> != 0) std::memset(columns.values, junk, sort.count * valueBytes<Value>);
    }
  }
  Table<Key, Value>{sort.endsInFrom ? sort.from : sort.to}.put(0, {columnsAt(0)}, 0, sort.count);
}

}  // namespace

template <class Key, std::size_t ValueBytes> int radixSort(void* sort, void* /*stream*/) {
  sortAsCub<Key, std::conditional_t<ValueBytes == 0, NoValue, UnsignedOf<ValueBytes>>>(
      *static_cast<RadixSort*>(sort));
  return 0;
}

#define SKEL_INSTANTIATE(Key)                   \
  template int radixSort<Key, 0>(void*, void*); \
  template int radixSort<Key, 4>(void*, void*); \
  template int radixSort<Key, 8>(void*, void*)
SKEL_INSTANTIATE(std::uint8_t);
SKEL_INSTANTIATE(std::uint16_t);
SKEL_INSTANTIATE(std::uint32_t);
SKEL_INSTANTIATE(std::int32_t);
SKEL_INSTANTIATE(std::uint64_t);
SKEL_INSTANTIATE(std::int64_t);
SKEL_INSTANTIATE(float);
SKEL_INSTANTIATE(double);

}  // namespace skel::detail
