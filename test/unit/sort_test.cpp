// How a sort is cut and exchanged among devices.
#include "fixture.hpp"
#include "key_programs.hpp"
#include "plan/cuts.hpp"

#include <algorithm>
#include <random>

namespace skel::test {
namespace {

using detail::CutSearch;
using detail::Pieces;
using detail::Pivots;
using detail::Range;

const std::vector<std::size_t> lengths{700, 1, 1300, 999};
const std::vector<std::size_t> shares{1000, 3, 997, 600, 400};

void expectEachElementOnce(const Pieces& pieces) {
  std::vector<std::size_t> ends(lengths.size());
  ASSERT_EQ(pieces.size(), shares.size());
  for (std::size_t share = 0; share < shares.size(); ++share) {
    std::size_t size = 0;
    for (std::size_t run = 0; run < lengths.size(); ++run) {
      const Range piece = pieces[share][run];
      EXPECT_TRUE(piece.begin == ends[run] && piece.begin <= piece.end);
      ends[run] = piece.end;
      size += piece.size();
    }
    EXPECT_EQ(size, shares[share]);
  }
  EXPECT_EQ(ends, lengths);
}

TEST(Cuts, AreThoseOfAStableMergeAfterAFewRounds) {
  std::mt19937 random(1);
  for (const unsigned distinct : {1U, 3U, 100000U}) {
    std::vector<std::vector<std::pair<unsigned, std::size_t>>> runs(lengths.size());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      while (runs[run].size() < lengths[run]) runs[run].emplace_back(random() % distinct, run);
      std::ranges::sort(runs[run]);
    }
    int rounds = 0;
    const Pieces pieces = CutSearch(lengths, shares, 256).run([&](Pivots& pivots) {
      ++rounds;
      for (std::size_t own = 0; own < runs.size(); ++own) {
        for (std::size_t k = pivots.ofRun[own].begin; k < pivots.ofRun[own].end; ++k) {
          for (std::size_t run = 0; run < runs.size(); ++run)
            pivots.ranksIn(run)[k] =
                std::ranges::lower_bound(runs[run], runs[own][pivots.positions[k]]) - runs[run].begin();
        }
      }
    });
    EXPECT_LE(rounds, 3);
    expectEachElementOnce(pieces);
    std::vector<std::pair<unsigned, std::size_t>> merged;
    for (const std::vector<Range>& share : pieces) {
      const std::size_t first = merged.size();
      for (std::size_t run = 0; run < runs.size(); ++run)
        merged.insert(merged.end(), runs[run].begin() + share[run].begin, runs[run].begin() + share[run].end);
      std::sort(merged.begin() + first, merged.end());
    }
    EXPECT_TRUE(std::ranges::is_sorted(merged)) << distinct;
  }
}

TEST(Cuts, LoseNothingWhateverTheAnswers) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 50; ++trial) {
    expectEachElementOnce(CutSearch(lengths, shares, trial).run([&](Pivots& pivots) {
      for (std::uint64_t& rank : pivots.ranks) rank = random() % (1 + 30 * trial);
    }));
  }
}

using Sorts = DevicesTest;
INSTANTIATE_TEST_SUITE_P(On, Sorts, testing::ValuesIn(settingsWithOwnMemory()), nameOfSetting);

TEST_P(Sorts, MoveEachElementOnceAndLeaveTheUsualBlocks) {
  constexpr std::size_t count = 20000;
  Numbers numbers = sample(count);
  Vector<Number> x(numbers);
  add(0, count, in(x), out(x));
  const Stats before = stats();
  sortByRemainder(count, in(x), out(x));
  const Stats after = stats();
  EXPECT_LE(after.bytesBetweenDevices - before.bytesBetweenDevices, 1.05 * count * sizeof(Number));
  add(0, count, in(x), out(x));
  EXPECT_EQ(stats().bytesBetweenDevices, after.bytesBetweenDevices);
  EXPECT_EQ(stats().bytesToHost, before.bytesToHost);
  EXPECT_EQ(stats().bytesToDevice, before.bytesToDevice);
  std::ranges::stable_sort(numbers, {}, [](Number number) { return number % 8; });
  EXPECT_TRUE(contents(x) == numbers);
}

using SortMemory = MachineTest;

TEST_F(SortMemory, IsOneCopyBesideTheResult) {
  constexpr std::size_t count = 1 << 15;
  // The input, the result, a copy and a twentieth of one, on each of two devices.
  setenv("SKEL_MEMORY_LIMIT", std::to_string(count / 2 * sizeof(Number) * 305 / 100).c_str(), /*replace=*/1);
  useDevices("sim:2");
  Vector<Number> x(count, 0);
  Vector<Number> sorted(count, 0);
  addIndices(count, out(x));
  sortNumbers(count, in(x), out(sorted));
  EXPECT_EQ(stats().bytesToHost, 0U);
  EXPECT_TRUE(contents(sorted) == contents(x));
  unsetenv("SKEL_MEMORY_LIMIT");
}

}  // namespace
}  // namespace skel::test
