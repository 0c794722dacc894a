// Large elements and captures, and sizes that cannot be had. `huge` needs a GPU with 40 GiB, and tries more
// than 2^32 elements and a million calls.
// usage: sizes [huge]
// RUN: %skelc --build --target=cpu %s -o %t -- -O0 -DWITHOUT_HUGE
// RUN: env SKEL_DEVICES=cpu SKEL_THREADS=3 %t
// RUN: env SKEL_DEVICES=sim:3 %t
#include "Inputs/expect.hpp"

#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

using Index = std::size_t;

/// Null without CUDA. Under another name, so as not to collide with the toolkit's declaration.
extern "C" [[gnu::weak]] int askGpuMemory(Index* free, Index* total) asm("cudaMemGetInfo");

namespace {

template <Index Count> struct Words {
  std::uint32_t words[Count];

  static Words from(Index seed) {
    Words made;
    for (Index k = 0; k < Count; ++k) made.words[k] = std::uint32_t(seed * 2654435761 + k * k);
    return made;
  }
  bool operator==(const Words& other) const { return std::memcmp(words, other.words, sizeof words) == 0; }
};

/// A few of these fill a block's shared memory.
using Big = Words<2501>;
/// More than a kernel's parameters may take.
using Table = Words<10007>;

/// Keeps the first word of its left operand and the last of its right, so order shows.
constexpr auto join = [](const Big& left, const Big& right) {
  Big sum = right;
  sum.words[0] = left.words[0];
  for (Index k = 1; k + 1 < std::size(sum.words); ++k) sum.words[k] += left.words[k];
  return sum;
};

template <class Container, class Want>
void expectEach(const Container& got, Index count, const Want& want, int line = __builtin_LINE()) {
  Index same = 0;
  while (same < got.size() && got.data()[same] == want(same)) ++same;
  expect(same == count && got.size() == count, ("at element " + std::to_string(same)).c_str(), line);
}

/// Every function takes or gives large elements, and captures a large table.
void largeElementsAndCaptures() {
  constexpr Index rows = 23;
  constexpr Index cols = 29;
  constexpr Index count = rows * cols;
  const Table table = Table::from(5);
  const auto make = [table](Index i) { return Big::from(i + table.words[std::size(table.words) - 1 - i]); };
  const auto combine = [table](const Big& left, const Big& right) {
    Big sum = join(left, right);
    sum.words[7] += table.words[9000];
    return sum;
  };
  std::vector<Big> model;
  for (Index i = 0; i < count; ++i) model.push_back(make(i));
  std::vector<Big> prefixes{model[0]};
  for (Index i = 1; i < count; ++i) prefixes.push_back(combine(prefixes.back(), model[i]));
  const auto foldEvery = [&](Index stride, Index first, Index length) {
    Big total = model[first];
    for (Index k = 1; k < length; ++k) total = combine(total, model[first + k * stride]);
    return total;
  };
  const Big extra = Big::from(99);

  skel::Vector<Big> bigs = skel::map(make, skel::indices(count));
  expectEach(bigs, count, make);
  expectEach(skel::zipWith(combine, skel::Vector<Big>(count, extra), model), count,
             [&](Index i) { return combine(extra, model[i]); });
  expect(skel::reduce(combine, bigs) == prefixes.back());
  expect(skel::mapReduce(make, combine, skel::indices(count), extra) == combine(extra, prefixes.back()));
  expectEach(skel::scan(combine, bigs), count, [&](Index i) { return prefixes[i]; });
  expectEach(skel::exclusiveScan(combine, bigs, extra), count,
             [&](Index i) { return i == 0 ? extra : combine(extra, prefixes[i - 1]); });

  const auto passes = [table](const Big& big) { return table.words[big.words[0] % 10000] % 3 != 0; };
  std::vector<Big> kept = model;
  std::erase_if(kept, std::not_fn(passes));
  expect(!kept.empty() && kept.size() < count);
  expectEach(skel::filter(passes, bigs), kept.size(), [&](Index i) { return kept[i]; });

  const auto isBefore = [table](const Big& a, const Big& b) {
    return table.words[a.words[0] % 7] < table.words[b.words[0] % 7];
  };
  std::vector<Big> sorted = model;
  std::ranges::stable_sort(sorted, isBefore);
  expectEach(skel::sort(isBefore, bigs), count, [&](Index i) { return sorted[i]; });
  expectEach(skel::reduceByKey(combine, skel::Vector<char>(count), bigs).second, 1,
             [&](Index) { return prefixes.back(); });

  expectEach(skel::mapOverlap([combine](skel::Window<Big> w) { return combine(w(-2), w(1)); }, 2,
                              skel::pad(extra), bigs),
             count, [&](Index i) {
               return combine(i < 2 ? extra : model[i - 2], i + 1 < count ? model[i + 1] : extra);
             });

  const skel::Matrix<Big> grid(rows, cols, model);
  expectEach(skel::mapOverlap([combine](skel::Window2<Big> w) { return combine(w(0, 0), w(1, 0)); }, 1,
                              skel::wrap, grid),
             count, [&](Index i) { return combine(model[i], model[(i + cols) % count]); });
  expectEach(skel::reduceRows(combine, grid), rows, [&](Index r) { return foldEvery(1, r * cols, cols); });
  expectEach(skel::reduceCols(combine, grid), cols, [&](Index c) { return foldEvery(cols, c, rows); });

  const skel::Matrix<Big> pairs(rows, 2, std::span(model).first(2 * rows));
  const auto at = [&](Index row, Index k) -> const Big& { return model[2 * row + k]; };
  using Row = std::span<const Big>;
  expectEach(skel::allPairs([combine](Row a, Row b) { return combine(a[0], b[1]); }, pairs, pairs),
             rows * rows, [&](Index i) { return combine(at(i / rows, 0), at(i % rows, 1)); });
  expectEach(skel::allPairs(join, combine, pairs, pairs), rows * rows, [&](Index i) {
    return combine(join(at(i / rows, 0), at(i % rows, 0)), join(at(i / rows, 1), at(i % rows, 1)));
  });

  skel::Vector<Big> reversed(count, extra);
  skel::forEach(
      [&reversed, &grid, combine](Index i, Big& big) {
        reversed[count - 1 - i] = big;
        big = combine(big, grid(0, i % cols));
      },
      skel::indices(count), bigs);
  expect(reversed.get(1) == model[count - 2]);
  expectEach(reversed, count, [&](Index i) { return model[count - 1 - i]; });
  expectEach(bigs, count, [&](Index i) { return combine(model[i], model[i % cols]); });
}

void impossibleSizes() {
  const std::string tooLarge = "address space";
  const auto numbers = [](Index count) { return skel::map([](Index i) { return i; }, skel::indices(count)); };
  skel::Vector<Index> small = numbers(1000);
  // Its bytes wrap round to 8.
  constexpr Index wraps = SIZE_MAX / sizeof(Index) + 2;
  constexpr Index root = Index{1} << 32;

  expectError(tooLarge, [] { return skel::Vector<Index>(wraps); });
  expectError(tooLarge, [] { return skel::Vector<Big>(SIZE_MAX / sizeof(Big) + 1); });
  expectError(tooLarge, [] { return skel::Vector<char>(SIZE_MAX); });
  expectError(tooLarge, [] { return skel::Matrix<char>(root, root); });
  expectError(tooLarge, [] { return skel::Matrix<Index>(root / 4, root / 2); });
  expectError(tooLarge, [] { return skel::indices(root, root); });
  expectError(tooLarge, [&] { small.resize(wraps); });
  expectError(tooLarge, [&] { small.reserve(wraps); });
  expectError(tooLarge, [&] { small.assign(wraps, 1); });
  expectError(tooLarge, [&] { return numbers(wraps); });
  expectError("does not fit", [&] { return skel::slice(small, 2, SIZE_MAX); });
  expectError("does not fit", [&] { return skel::slice(small, SIZE_MAX, 2); });
  // These can be counted, but no machine has them.
  expectError("memory", [&] { return numbers(Index{1} << 54); });
  expectError("memory", [&] { return numbers(PTRDIFF_MAX / sizeof(Index)); });

  expectEach(small, 1000, [](Index i) { return i; });
  expect(numbers(1000) == small);
}

#ifndef WITHOUT_HUGE
#ifndef HUGE_ROWS
#define HUGE_ROWS 65600
#endif

namespace huge {

using Byte = std::uint8_t;

constexpr Index rows = HUGE_ROWS;
constexpr Index cols = rows + 1;
constexpr Index count = rows * cols;
/// The filter drops one element in this many, and still keeps more than 2^32.
constexpr Index period = 1024;
constexpr Index holeCount = (count + period - 1) / period;

constexpr auto add = [](Byte x, Byte y) { return Byte(x + y); };

// What each result holds at an index. All 64 bits of it matter, so that a narrowed one shows.

Byte sumBefore(Index i) { return Byte((i ^ i >> 17) * 0x9e3779b97f4a7c15 >> 56); }
Byte sumThrough(Index i) { return sumBefore(i + 1); }
Byte element(Index i) { return Byte(sumThrough(i) - sumBefore(i)); }
Byte mirrored(Index i) { return element(count - 1 - i); }
Byte holed(Index i) { return i % period == 0 ? 0 : element(i) | 1; }
Byte holesClosed(Index i) { return holed(i + i / (period - 1) + 1); }
Byte holesLast(Index i) { return i < count - holeCount ? holesClosed(i) : 0; }
Byte lineNeighbours(Index i) {
  return element(i == 0 ? count - 1 : i - 1) ^ element(i + 1 == count ? 0 : i + 1);
}
Byte cellAbove(Index i) { return element(i < cols ? i : i - cols); }
Byte rowSum(Index row) { return Byte(sumBefore((row + 1) * cols) - sumBefore(row * cols)); }
/// Each row has the same number of ones, among zeros.
Byte tallyMark(Index i) { return i % cols < 3 ? 1 : 0; }
Byte sortedMark(Index i) { return i >= count - 3 * rows ? 1 : 0; }
Byte pairSum(Index i) {
  const Index a = i / cols * 2;
  const Index b = i % cols * 2;
  return Byte((element(a) ^ element(b)) + (element(a + 1) ^ element(b + 1)));
}

using Formula = Byte (*)(Index);

template <class Container> auto whole(const Container& bytes) { return skel::slice(bytes, 0, bytes.size()); }

/// Compares every element on the devices, and the last one also without their help.
template <class Container> void expectAll(const Container& got, Index size, Formula want,
                                          int line = __builtin_LINE()) {
  if (got.size() != size) return expect(false, "to have the size", line);
  const Index same = skel::zipWithReduce([want](Index i, Byte x) { return Index{x == want(i)}; },
                                         std::plus<>{}, skel::indices(size), whole(got));
  expect(same == size, "to match on the devices", line);
  if constexpr (requires { got.rows(); }) {
    expect(got.get(rows - 1, cols - 1) == want(size - 1), "to match at the end", line);
  } else {
    expect(got.get(size - 1) == want(size - 1), "to match at the end", line);
  }
}

void lines() {
  skel::Vector<Byte> bytes = skel::map(element, skel::indices(count));
  expectAll(bytes, count, element);
  expect(skel::reduce(add, bytes) == sumBefore(count));
  expect(skel::reduce(add, skel::slice(bytes, count - 999, 999)) ==
         Byte(sumBefore(count) - sumBefore(count - 999)));
  expect(skel::mapReduce([](Index i) { return i; }, std::plus<>{}, skel::indices(count)) ==
         count / 2 * (count - 1));
  expectAll(skel::scan(add, bytes), count, sumThrough);
  expectAll(skel::exclusiveScan(add, bytes, Byte{0}), count, sumBefore);
  expectAll(skel::mapOverlap([](skel::Window<Byte> w) { return Byte(w(-1) ^ w(1)); }, 1, skel::wrap, bytes),
            count, lineNeighbours);
  expectAll(
      skel::zipWith([](Index i, Byte x) { return Byte(x + sumBefore(i)); }, skel::indices(count), bytes),
      count, sumThrough);
  expectAll(skel::map([&bytes](Index i) { return bytes[count - 1 - i]; }, skel::indices(count)), count,
            mirrored);

  skel::Vector<Index> holes(2);
  skel::forEach(
      [&holes](Index i, Byte& x) {
        x = i % period == 0 ? 0 : x | 1;
        if (x == 0) ++holes[i >= count / 2];
      },
      skel::indices(count), bytes);
  expectAll(bytes, count, holed);
  expect(holes.get(0) + holes.get(1) == holeCount);
  expectAll(skel::filter([](Byte x) { return x != 0; }, bytes), count - holeCount, holesClosed);

  bytes.fill(3);
  bytes.set(count - 2, 4);
  expect(skel::reduce(add, skel::Vector<Byte>(bytes)) == Byte(3 * count + 1));
}

void keys() {
  const skel::Vector<Byte> unsorted = skel::map(tallyMark, skel::indices(count));
  expectAll(skel::sort(unsorted), count, sortedMark);
  expectAll(skel::sort([](Byte a, Byte b) { return a < b; }, unsorted), count, sortedMark);
  expectAll(skel::sortBy([](Byte mark) { return std::byte{mark}; }, unsorted), count, sortedMark);

  const skel::Vector<Byte> bytes = skel::map(element, skel::indices(count));
  expectAll(skel::scanByKey(add, skel::Vector<Byte>(count, 1), bytes), count, sumThrough);
  const skel::Vector<Byte> alternating = skel::map([](Index i) { return Byte(i % 2); }, skel::indices(count));
  expectAll(skel::reduceByKey(add, alternating, bytes).second, count, element);
  expectAll(skel::exclusiveScanByKey(add, skel::Vector<Byte>(count, 1), bytes, Byte{0}), count, sumBefore);
  const auto offsets = skel::map([](Index row) { return row * cols; }, skel::indices(rows + 1));
  expectAll(skel::reduceSegments(add, bytes, offsets, Byte{0}), rows, rowSum);
}

/// The keys pick out the holes, and the others keep their order.
void columns() {
  const skel::Vector<Byte> isHole =
      skel::map([](Index i) { return Byte(i % period == 0); }, skel::indices(count));
  const skel::Vector<Byte> bytes = skel::map(holed, skel::indices(count));
  expectAll(skel::sortByKey([](Byte a, Byte b) { return a < b; }, isHole, bytes).second, count, holesLast);
  expectAll(std::get<1>(skel::filter([](Byte hole, Byte /*x*/) { return hole == 0; }, isHole, bytes)),
            count - holeCount, holesClosed);
}

void scatter() {
  skel::Vector<Byte> bytes(count);
  // On several devices, each would need two copies of all of it.
  bytes.setDistribution(skel::single());
  skel::forEach([&bytes](Index i) { bytes[count - 1 - i] = element(i); }, skel::indices(count));
  expectAll(bytes, count, mirrored);
}

void grids() {
  skel::Matrix<Byte> grid =
      skel::map([](skel::Index2 p) { return element(p.row * cols + p.col); }, skel::indices(rows, cols));
  expectAll(grid, count, element);
  expectAll(skel::mapOverlap([](skel::Window2<Byte> w) { return w(-1, 0); }, 1, skel::nearest, grid), count,
            cellAbove);
  expectAll(skel::reduceRows(add, grid), rows, rowSum);
  const skel::Vector<Byte> columnSums = skel::reduceCols(add, grid);
  for (const Index col : {Index{0}, cols / 2, cols - 1}) {
    Byte sum = 0;
    for (Index row = 0; row < rows; ++row) sum += element(row * cols + col);
    expect(columnSums[col] == sum);
  }

  std::vector<Byte> first(2 * cols);
  for (Index i = 0; i < first.size(); ++i) first[i] = element(i);
  const skel::Matrix<Byte> left(rows, 2, std::span(first).first(2 * rows));
  const skel::Matrix<Byte> right(cols, 2, first);
  expectAll(skel::allPairs([](Byte a, Byte b) { return Byte(a ^ b); }, add, left, right), count, pairSum);
  using Row = std::span<const Byte>;
  skel::allPairs([](Row a, Row b) { return Byte((a[0] ^ b[0]) + (a[1] ^ b[1])); }, left, right,
                 skel::into(grid));
  expectAll(grid, count, pairSum);
}

void flatGpuMemory() {
  const auto freeAfterCalls = [](Index calls) {
    for (Index call = 0; call < calls; ++call) {
      const Index size = call % 100 == 0 ? 1000 + call % 9000 : 1 + call % 256;
      const skel::Vector<Byte> bytes = skel::map(element, skel::indices(size));
      if (call % 100 == 0) expect(skel::reduce(add, bytes) == sumBefore(size));
    }
    skel::wait();
    Index free = 0;
    Index total = 0;
    expect(askGpuMemory != nullptr && askGpuMemory(&free, &total) == 0, "to find a GPU");
    return free;
  };
  const Index warm = freeAfterCalls(10'000);
  expect(freeAfterCalls(1'000'000) + (Index{4} << 20) >= warm, "to leave the GPU's memory flat");
}

}  // namespace huge
#endif

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) {
    largeElementsAndCaptures();
    impossibleSizes();
    return 0;
  }
#ifndef WITHOUT_HUGE
  if (std::string_view(argv[1]) == "huge") {
    // First, while the pool has no large blocks in which a leak could hide.
    huge::flatGpuMemory();
    huge::lines();
    huge::keys();
    huge::columns();
    huge::scatter();
    huge::grids();
    return 0;
  }
#endif
  std::fprintf(stderr, "unknown argument %s\n", argv[1]);
  return 2;
}
