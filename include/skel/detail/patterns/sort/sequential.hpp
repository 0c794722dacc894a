// Stable sorts on one thread of the host. They move elements as bytes, so those need no assignment, and they
// make a permutation whatever the comparison answers. std::stable_sort promises neither.
#pragma once

#include <skel/detail/patterns/sort/order.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace skel::detail {

/// Columns of these types.
template <class Key, class Value> struct Table {
  Columns columns;

  [[nodiscard]] const Key& key(std::size_t i) const { return reinterpret_cast<const Key*>(columns.keys)[i]; }

  /// Copies `count` elements of a table, which may be this one, to `at`.
  [[gnu::always_inline]] void put(std::size_t at, Table from, std::size_t first,
                                  std::size_t count = 1) const {
    std::memmove(columns.keys + at * sizeof(Key), from.columns.keys + first * sizeof(Key),
                 count * sizeof(Key));
    if constexpr (valueBytes<Value> != 0) {
      std::memmove(columns.values + at * sizeof(Value), from.columns.values + first * sizeof(Value),
                   count * sizeof(Value));
    }
  }
};

/// Merges two runs of `from` to `at` of `to`.
template <class Key, class Value, class Less>
void mergeRuns(Table<Key, Value> from, std::size_t left, std::size_t leftEnd, std::size_t right,
               std::size_t rightEnd, Table<Key, Value> to, std::size_t at, Less less) {
  const bool isInOrder =
      left == leftEnd || right == rightEnd || !less(from.key(right), from.key(leftEnd - 1));
  while (!isInOrder && left != leftEnd && right != rightEnd) {
    // Arithmetic stands in for a branch that could not be predicted.
    const std::size_t takesRight = less(from.key(right), from.key(left)) ? 1 : 0;
    to.put(at++, from, left + ((right - left) & (0 - takesRight)));
    right += takesRight;
    left += 1 - takesRight;
  }
  to.put(at, from, left, leftEnd - left);
  to.put(at + leftEnd - left, from, right, rightEnd - right);
}

/// Sorts the elements from `begin` to `end` of `from` into the same places of `to`, by insertion.
template <class Key, class Value, class Less>
void sortFew(Table<Key, Value> from, Table<Key, Value> to, Table<Key, Value> spare, std::size_t begin,
             std::size_t end, Less less) {
  if (overlap(from.columns, to.columns)) {
    spare.put(begin, from, begin, end - begin);
    from = spare;
  }
  for (std::size_t i = begin; i < end; ++i) {
    std::size_t place = i;
    for (; place != begin && less(from.key(i), to.key(place - 1)); --place) to.put(place, to, place - 1);
    to.put(place, from, i);
  }
}

/// A merge sort. It merges two runs as soon as it has them, while they are still in the cache.
template <class Key, class Value, class Less> void mergeSort(const SortStep& sort, std::size_t count,
                                                             Less less) {
  constexpr std::size_t leaf = 4;
  const Table<Key, Value> tables[] = {{sort.to}, {sort.spare}};
  const auto levels = static_cast<unsigned>(std::bit_width((count - 1) / leaf));
  for (std::size_t begin = 0; begin < count; begin += leaf) {
    const std::size_t end = std::min(begin + leaf, count);
    detail::sortFew<Key, Value>({sort.from}, tables[levels % 2], tables[1 - levels % 2], begin, end, less);
    for (unsigned level = 0; level < levels && (end == count || end % (2 * leaf << level) == 0); ++level) {
      const std::size_t first = begin - begin % (2 * leaf << level);
      const std::size_t middle = std::min(first + (leaf << level), end);
      detail::mergeRuns(tables[(levels - level) % 2], first, middle, middle, end,
                        tables[(levels - level - 1) % 2], first, less);
    }
  }
}

inline constexpr std::size_t radix = 256;

using Buckets = std::array<std::size_t, radix>;

/// Whether many buckets start in one set of the nearest cache, as those of equal size do that regular keys
/// make.
template <class Key> bool areCrowded(const Buckets& starts) {
  constexpr std::size_t line = 64;
  constexpr std::size_t crowd = 24;
  std::array<std::size_t, 4096 / line> sets{};
  for (std::size_t digit = 1; digit < radix; ++digit) {
    const bool isLong = (starts[digit] - starts[digit - 1]) * sizeof(Key) >= 1024;
    if (isLong && ++sets[starts[digit] * sizeof(Key) / line % sets.size()] == crowd) return true;
  }
  return false;
}

/// Appends each element to the bucket of its digit, whose end in `to` is at `next`.
template <class Key, class Value, class DigitOf>
void scatter(Table<Key, Value> from, std::size_t count, Table<Key, Value> to, Buckets& next,
             DigitOf digitOf) {
  if constexpr (valueBytes<Value> <= 16) {
    // Batches are several times quicker then, and half as quick otherwise.
    if (detail::areCrowded<Key>(next)) {
      constexpr std::size_t batch = 16;
      alignas(64) std::byte keys[radix * batch * sizeof(Key)];
      alignas(64) std::byte values[radix * batch * sizeof(Value)];
      const Table<Key, Value> held{{keys, values}};
      std::array<std::uint16_t, radix> sizes{};
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t digit = digitOf(from.key(i));
        const std::size_t size = sizes[digit];
        held.put(digit * batch + size, from, i);
        sizes[digit] = static_cast<std::uint16_t>((size + 1) % batch);
        if (size + 1 != batch) continue;
        to.put(next[digit], held, digit * batch, batch);
        next[digit] += batch;
      }
      for (std::size_t digit = 0; digit < radix; ++digit)
        to.put(next[digit], held, digit * batch, sizes[digit]);
      return;
    }
  }
  for (std::size_t i = 0; i < count; ++i) to.put(next[digitOf(from.key(i))]++, from, i);
}

/// A radix sort of numbers, from the lowest byte up. It skips the bytes in which no keys differ.
template <class Key, class Value> void sortByDigits(const SortStep& sort, std::size_t count,
                                                    bool isDescending) {
  Table<Key, Value> from{sort.from};
  const auto digitOf = [isDescending](Key key, std::size_t place) {
    return static_cast<std::uint8_t>(detail::orderedBits(key, isDescending) >> 8 * place);
  };
  std::array<Buckets, sizeof(Key)> counts{};
  for (std::size_t i = 0; i < count; ++i) {
    [&, key = from.key(i)]<std::size_t... Place>(std::index_sequence<Place...>) {
      (++counts[Place][digitOf(key, Place)], ...);
    }(std::make_index_sequence<sizeof(Key)>{});
  }
  const Key first = from.key(0);
  const auto differs = [&](std::size_t place) { return counts[place][digitOf(first, place)] != count; };
  bool isLastInTo = false;
  for (std::size_t place = 0; place < sizeof(Key); ++place) isLastInTo ^= differs(place);

  Table<Key, Value> to{isLastInTo ? sort.to : sort.spare};
  Table<Key, Value> other{isLastInTo ? sort.spare : sort.to};
  if (overlap(from.columns, to.columns)) std::swap(to, other);
  for (std::size_t place = 0; place < sizeof(Key); ++place) {
    if (!differs(place)) continue;
    Buckets next{};
    for (std::size_t digit = 1; digit < radix; ++digit)
      next[digit] = next[digit - 1] + counts[place][digit - 1];
    detail::scatter(from, count, to, next, [&](Key key) { return digitOf(key, place); });
    from = to;
    std::swap(to, other);
  }
  if (from.columns != sort.to) Table<Key, Value>{sort.to}.put(0, from, 0, count);
}

}  // namespace skel::detail
