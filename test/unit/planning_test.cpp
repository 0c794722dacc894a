// Partition, coherence and plans, as plain values.
#include "memory/allocations.hpp"
#include "plan/coherence.hpp"
#include "plan/footprint.hpp"
#include "plan/gather_plan.hpp"
#include "plan/merge_plan.hpp"
#include "plan/operands.hpp"
#include "plan/plan.hpp"

#include <gtest/gtest.h>

#include <array>
#include <bitset>
#include <map>
#include <random>
#include <set>

namespace skel::detail {
namespace {

TEST(IntervalSet, MatchesASetOfBits) {
  constexpr std::size_t size = 40;
  std::mt19937 random(1);
  IntervalSet set;
  std::bitset<size> model;
  for (int step = 0; step < 3000; ++step) {
    const std::size_t begin = random() % size;
    const Range range{begin, std::min<std::size_t>(size, begin + random() % 12)};
    const std::bitset<size> bits = ((1ULL << range.size()) - 1) << begin;
    ASSERT_EQ(set.contains(range), (model & bits) == bits);
    ASSERT_EQ(set.overlapping(range).empty(), (model & bits).none());
    if (random() % 2 == 0) {
      set.add(range), model |= bits;
    } else {
      set.remove(range), model &= ~bits;
    }
    const std::size_t runs = (model & ~(model << 1)).count();
    ASSERT_EQ(set.ranges().size(), runs);
  }
}

std::vector<Share> evenly(std::size_t devices) {
  std::vector<Share> shares;
  for (std::size_t device = 0; device < devices; ++device) shares.push_back({device});
  return shares;
}

TEST(Partition, CoversTheCountWithAlignedEvenBlocks) {
  for (const std::size_t count :
       {1UL, 256UL, 257UL, 1000UL, 100003UL, 1UL << 28, (1UL << 40) + 1, SIZE_MAX}) {
    for (const std::size_t devices : {1, 2, 3, 8, 1024}) {
      const Partition partition(count, evenly(devices));
      const std::size_t chunk = std::size_t{1} << partition.chunkShift();
      EXPECT_GE(chunk, 256U);
      EXPECT_LE(chunk, std::max<std::size_t>(256, count / 32 / devices));
      EXPECT_EQ(partition.parts(), std::min(devices, divideRoundingUp(count, 256)));
      std::size_t covered = 0;
      for (std::size_t device = 0; device < partition.parts(); ++device) {
        const Range block = partition.block(device);
        ASSERT_TRUE(block.begin == covered && block.begin % chunk == 0 && !block.empty());
        ASSERT_LE(block.size() - std::min(block.size(), count / devices), chunk);
        covered = block.end;
      }
      EXPECT_EQ(covered, count);
    }
  }
}

TEST(Partition, FollowsTheWeights) {
  const std::vector<Share> shares{{0, 5}, {2, 0.25}, {3, 2.75}};
  constexpr std::size_t count = 10'000'019;
  const Partition partition(count, shares);
  ASSERT_EQ(partition.parts(), 3U);
  for (std::size_t part = 0; part < 3; ++part) {
    EXPECT_EQ(partition.device(part), shares[part].device);
    EXPECT_NEAR(static_cast<double>(partition.block(part).size()) / count, shares[part].weight / 8, 0.002);
    EXPECT_EQ(partition.block(part).begin, part == 0 ? 0 : partition.block(part - 1).end);
  }
  EXPECT_EQ(partition.block(2).end, count);
}

TEST(Partition, LeavesOutADeviceWhoseShareIsLessThanAChunk) {
  for (const std::size_t heavy : {0, 1}) {
    std::vector<Share> shares = evenly(2);
    shares[heavy].weight = 100;
    const Partition partition(1000, shares);
    ASSERT_EQ(partition.parts(), 1U);
    EXPECT_EQ(partition.device(0), heavy);
    EXPECT_EQ(partition.block(0), (Range{0, 1000}));
  }
}

/// Follows one element through a plan. Each writer must reach its owner once, and the owner's own value must
/// never be what is absorbed.
void expectMergedOnce(const MergePlan& plan, std::span<const IntervalSet> written, std::size_t element) {
  const Range one{element, element + 1};
  const auto has = [&](const IntervalSet& set) { return set.contains(one); };
  std::multiset<std::size_t> writers;
  std::vector<std::multiset<std::size_t>> absorbed(written.size());
  for (std::size_t part = 0; part < written.size(); ++part) {
    if (has(written[part])) absorbed[part].insert(*writers.insert(part));
  }
  ASSERT_EQ(std::ranges::count_if(plan.owned, has), writers.empty() ? 0 : 1);
  const auto owner = static_cast<std::size_t>(std::ranges::find_if(plan.owned, has) - plan.owned.begin());
  for (const MergePlan::Round& round : plan.rounds) {
    std::map<std::size_t, std::size_t> givers;
    for (const auto [from, into, elements] : round) {
      ASSERT_EQ(givers.try_emplace(into, from).first->second, from);
      if (!elements.contains(one)) continue;
      ASSERT_TRUE(from != owner && writers.contains(from) && writers.contains(into));
      absorbed[into].insert(absorbed[from].begin(), absorbed[from].end());
    }
  }
  if (!writers.empty()) {
    EXPECT_EQ(absorbed[owner], writers);
  }
}

std::vector<Range> blocksOf(std::size_t count, std::size_t parts) {
  const Partition partition(count, evenly(parts));
  std::vector<Range> blocks(parts);
  for (std::size_t part = 0; part < partition.parts(); ++part) blocks[part] = partition.block(part);
  return blocks;
}

TEST(MergePlan, BringsWhatAllWriteToEachOwnerOnceInFewRounds) {
  for (const std::size_t parts : {2, 8, 9, 19, 64, 75}) {
    for (const std::size_t count : {1, 700, 100'000}) {
      const std::vector<IntervalSet> written(parts, IntervalSet({0, count}));
      const MergePlan plan = planMerge(written, blocksOf(count, parts));
      EXPECT_LE(plan.rounds.size(), 2 * MergePlan::mostMergedDirectly + 6);
      for (std::size_t element = 0; element < count; element += 1009)
        expectMergedOnce(plan, written, element);
    }
  }
}

TEST(MergePlan, MovesOnlyTheEndsOfBands) {
  const std::vector<Range> homes = blocksOf(4096, 4);
  std::vector<IntervalSet> written;
  for (const Range home : homes)
    written.emplace_back(Range{home.begin, std::min<std::size_t>(home.end + 10, 4096)});
  const MergePlan plan = planMerge(written, homes);
  ASSERT_EQ(plan.rounds.size(), 1U);
  ASSERT_EQ(plan.rounds[0].size(), 3U);
  EXPECT_EQ(plan.rounds[0][1].elements, (Range{2048, 2058}));
  EXPECT_EQ(plan.rounds[0][1].into, 2U);
}

TEST(MergePlan, MergesAnyOverlapsOnce) {
  constexpr std::size_t count = 3000;
  // NOLINTNEXTLINE(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): the test must repeat.
  std::minstd_rand random(1);
  for (std::size_t parts = 2; parts < 12; ++parts) {
    std::vector<IntervalSet> written(parts);
    for (std::size_t run = 0; run < 2 * parts; ++run) {
      const std::size_t begin = random() % count;
      written[random() % parts].add({begin, std::min<std::size_t>(begin + random() % 900, count)});
    }
    const MergePlan plan = planMerge(written, blocksOf(count, parts));
    for (std::size_t element = 0; element < count; ++element) expectMergedOnce(plan, written, element);
  }
}

TEST(AllocationRanges, StartOnSixteenElementsAndJoinOnlyWhatTheyTouch) {
  Allocations allocations;
  const auto add = [&](Range wanted) {
    allocations.add({{}, allocations.grownFor(wanted)});
    std::vector<Range> ranges;
    for (const Allocation& allocation : allocations) ranges.push_back(allocation.range);
    return ranges;
  };
  EXPECT_EQ(add({35, 50}), (std::vector<Range>{{32, 50}}));
  EXPECT_EQ(add({31, 40}), (std::vector<Range>{{16, 50}}));
  EXPECT_EQ(add({130, 131}), (std::vector<Range>{{16, 50}, {128, 131}}));
  EXPECT_EQ(add({70, 80}), (std::vector<Range>{{16, 50}, {64, 80}, {128, 131}}));
  EXPECT_TRUE(allocations.contain({64, 80}));
  EXPECT_FALSE(allocations.contain({49, 65}));
  EXPECT_FALSE(allocations.contain({131, 132}));
  EXPECT_EQ(add({85, 128}), (std::vector<Range>{{16, 50}, {64, 131}}));
}

using Transfers = std::vector<Transfer>;

Transfers transfersFor(const Coherence& coherence, Holder to, Range wanted, const DirectLink& link) {
  const TransferList transfers = planTransfers(coherence, to, wanted, link);
  return {transfers.begin(), transfers.end()};
}
constexpr Holder first = deviceHolder(0);
constexpr Holder second = deviceHolder(1);
bool linked(std::size_t /*from*/, std::size_t /*to*/) { return true; }
bool apart(std::size_t /*from*/, std::size_t /*to*/) { return false; }

TEST(Coherence, TakesEachElementFromItsBestHolder) {
  Coherence coherence;
  coherence.add(first, {0, 10});
  coherence.add(Holder::fill, {0, 20});
  coherence.add(Holder::host, {0, 40});
  coherence.add(second, {0, 30});
  coherence.add(second, {40, 50});
  EXPECT_EQ(transfersFor(coherence, first, {5, 60}, linked), (Transfers{{first, first, {5, 10}},
                                                                        {Holder::fill, first, {10, 20}},
                                                                        {second, first, {20, 30}},
                                                                        {second, first, {40, 50}},
                                                                        {Holder::host, first, {30, 40}}}));
  EXPECT_EQ(transfersFor(coherence, first, {20, 50}, apart),
            (Transfers{{Holder::host, first, {20, 40}}, {second, first, {40, 50}}}));
}

TEST(Coherence, ACopyToAllSpreadsAlongATree) {
  Coherence coherence;
  coherence.add(first, {0, 10});
  std::vector<std::size_t> sources;
  for (std::size_t device = 1; device < 8; ++device) {
    const Transfers transfers = transfersFor(coherence, deviceHolder(device), {0, 10}, linked);
    ASSERT_EQ(transfers.size(), 1U);
    sources.push_back(deviceOf(transfers.front().from));
    coherence.add(deviceHolder(device), {0, 10});
  }
  EXPECT_EQ(sources, (std::vector<std::size_t>{0, 0, 2, 0, 4, 4, 6}));
}

TEST(Coherence, AWriteMakesOnlyItsRangeStale) {
  Coherence coherence;
  coherence.add(Holder::host, {0, 30});
  coherence.add(first, {0, 30});
  coherence.discard({10, 20});
  coherence.add(second, {10, 20});
  EXPECT_EQ(transfersFor(coherence, Holder::host, {5, 30}, linked),
            (Transfers{{Holder::host, Holder::host, {5, 10}},
                       {Holder::host, Holder::host, {20, 30}},
                       {second, Holder::host, {10, 20}}}));
  EXPECT_EQ(coherence.outsideDevices({0, 35}).ranges().front(), (Range{30, 35}));
}

std::string scheduleOf(ScheduleKind kind, std::size_t devices, std::size_t threads = 1) {
  return toString(Plan(kind, {1 << 20, evenly(devices)}, threads).schedule());
}

TEST(Schedule, MapsAndFiltersAreTheSameOnAnyDevices) {
  for (const std::size_t devices : {1, 4}) {
    EXPECT_EQ(scheduleOf(ScheduleKind::map, devices), "run map on each, writing");
    EXPECT_EQ(scheduleOf(ScheduleKind::filter, devices), "select by filter on each; concatenate");
  }
}

TEST(Schedule, ASplitReductionCombinesTotalsOnTheFirstDevice) {
  EXPECT_EQ(scheduleOf(ScheduleKind::reduce, 1), "return reduce from the first, writing");
  const std::string split =
      "run chunkTotals on each, writing; gather totals; return reduceTotals from the first";
  EXPECT_EQ(scheduleOf(ScheduleKind::reduce, 4), split);
  EXPECT_EQ(scheduleOf(ScheduleKind::reduce, 1, 8), split);
}

TEST(Schedule, ASplitScanWritesOnlyInItsLastPhase) {
  EXPECT_EQ(scheduleOf(ScheduleKind::scan, 1, 8), "run scan on each, writing");
  EXPECT_EQ(scheduleOf(ScheduleKind::scan, 4),
            "run chunkTotals on each; gather totals; run prefixTotals on the first; hand back; "
            "run scan on each, writing");
}

TEST(Plan, OneGpuOrThreadTakesOneStep) {
  for (const Plan& plan : {Plan(ScheduleKind::reduce, {1 << 20, evenly(1)}, 1),
                           Plan(ScheduleKind::reduce, {256, evenly(8)}, 1)}) {
    EXPECT_FALSE(hasTotals(plan.schedule()));
    EXPECT_EQ(plan.step(plan.schedule()[0], 0).kind, StepKind::reduce);
    EXPECT_EQ(plan.step(plan.schedule()[0], 0).count, plan.partition().count());
    EXPECT_EQ(plan.chunkCount(), 1U);
  }
  EXPECT_FALSE(hasTotals(Plan(ScheduleKind::map, {1 << 20, evenly(4)}, 4).schedule()));
}

TEST(Plan, SeveralDevicesCombineChunkTotals) {
  const Plan plan(ScheduleKind::scan, {1100, evenly(2)}, 1);
  ASSERT_TRUE(hasTotals(plan.schedule()));
  EXPECT_EQ(plan.chunks(0), (Range{0, 3}));
  EXPECT_EQ(plan.chunks(1), (Range{3, 5}));
  const auto shape = [](const Step& step) {
    return std::tuple<StepKind, int, int>(step.kind, step.first, step.count);
  };
  EXPECT_EQ(shape(plan.step(plan.schedule()[0], 1)), std::tuple(StepKind::chunkTotals, 768, 332));
  EXPECT_EQ(shape(plan.step(plan.schedule()[2], 0)), std::tuple(StepKind::prefixTotals, 0, 5));
  EXPECT_EQ(shape(plan.step(plan.schedule()[4], 1)), std::tuple(StepKind::scan, 768, 332));
  EXPECT_EQ(Plan(ScheduleKind::reduce, {1100, evenly(2)}, 1).schedule().back().step, StepKind::reduceTotals);
}

TEST(Plan, ThreadsGetFinerChunksWithinTheSameBlocks) {
  EXPECT_EQ(Plan(ScheduleKind::reduce, {1 << 24, evenly(1)}, 64).chunkCount(), 64U * 32);
  EXPECT_EQ(Plan(ScheduleKind::reduce, {100, evenly(1)}, 4).chunkCount(), 100U);
  EXPECT_EQ(Plan(ScheduleKind::reduce, {100003, evenly(3)}, 64).partition().block(1),
            Partition(100003, evenly(3)).block(1));
}

TEST(Plan, ThreadsOfOneDeviceScanInOneStep) {
  EXPECT_FALSE(hasTotals(Plan(ScheduleKind::scan, {1 << 24, evenly(1)}, 16).schedule()));
  EXPECT_EQ(relayChunkShift({false, 8}, 1 << 24, 16), 14);
  EXPECT_EQ(relayChunkShift({true, 8}, 20, 16), 0);
}

TEST(Plan, ATinyStencilWakesNoThreadUnlessItLoops) {
  const auto threads = [](bool unrolls) {
    const Program program{.traits = {.heavyElement = true, .unrolls = unrolls}};
    Call call{};
    call.program = &program;
    return threadsWorthUsing(workloadOf(call), 1024, 16);
  };
  EXPECT_EQ(threads(true), 1U);
  EXPECT_EQ(threads(false), 16U);
}

TEST(Plan, TinyInputsWakeNoThread) {
  EXPECT_EQ(threadsWorthUsing({false, 8}, 10000, 16), 1U);
  EXPECT_EQ(threadsWorthUsing({false, 8}, 1 << 20, 16), 16U);
  EXPECT_EQ(threadsWorthUsing({true, 8}, 8, 16), 1U);
  EXPECT_EQ(threadsWorthUsing({true, 8}, 200, 16), 16U);
}

TEST(Plan, CopiesAsideOnlyAnInputThatIsOverwrittenOutOfStep) {
  std::array<int, 20> memory{};
  const auto overwritten = [&](std::size_t outputOffset, std::size_t outputSize) {
    const std::array<Operand, 2> operands{
        {{Access::read, 4, 4, nullptr, 0, memory.data()},
         {Access::write, outputSize, 1, nullptr, 0, &memory[outputOffset]}}};
    return isOverwritten(operands[0], {.where = {}, .count = 10, .operands = operands});
  };
  EXPECT_FALSE(overwritten(0, 4));
  EXPECT_FALSE(overwritten(10, 4));
  EXPECT_TRUE(overwritten(9, 4));
  EXPECT_TRUE(overwritten(0, 2));
}

std::vector<Range> rangesOf(Extent extent, Range block, std::size_t count) {
  const IntervalSet set = footprintOf({.elements = {}, .count = count, .extent = extent}, block).touched;
  return {set.ranges().begin(), set.ranges().end()};
}

TEST(Extents, ScaleABlockOutwardsAndAddItsHalo) {
  using Ranges = std::vector<Range>;
  EXPECT_EQ(rangesOf({}, {3, 4}, 90), (Ranges{{0, 90}}));
  EXPECT_EQ(rangesOf({Extent::Kind::scaled, 10, 10, 10}, {25, 41}, 90), (Ranges{{10, 60}}));
  EXPECT_EQ(rangesOf({Extent::Kind::scaled, 1, 8, 0}, {9, 12}, 90), (Ranges{{72, 90}}));
  EXPECT_EQ(rangesOf({Extent::Kind::scaled, 1, 1, 0}, {100, 200}, 90), Ranges{});
}

TEST(Extents, WrapToTheFarSideAlone) {
  using Ranges = std::vector<Range>;
  const Extent wrapped{Extent::Kind::wrapped, 1, 1, 5};
  EXPECT_EQ(rangesOf(wrapped, {2, 30}, 90), (Ranges{{87, 90}}));
  EXPECT_EQ(rangesOf(wrapped, {30, 60}, 90), Ranges{});
  EXPECT_EQ(rangesOf(wrapped, {60, 90}, 90), (Ranges{{0, 5}}));
  EXPECT_EQ(rangesOf(wrapped, {0, 90}, 90), (Ranges{{0, 5}, {85, 90}}));
}

std::vector<Range> homesOf(const std::vector<Need>& needs, std::size_t elementSize) {
  const auto homes = planHomes(needs, elementSize);
  return {homes.begin(), homes.end()};
}

TEST(Homes, OfHalosAreTheBlocksTheyLieIn) {
  EXPECT_EQ(homesOf({{deviceHolder(0), {5, 22}, 7}, {deviceHolder(1), {18, 42}, 20}}, 4),
            (std::vector<Range>{{5, 20}, {20, 42}}));
}

TEST(Homes, OfAWholeContainerAreItsBlocksUnlessItIsSmall) {
  const std::vector<Need> needs{{deviceHolder(0), {0, 1024}, 0}, {deviceHolder(1), {0, 1024}, 512}};
  EXPECT_EQ(homesOf(needs, 8192), (std::vector<Range>{{0, 512}, {512, 1024}}));
  EXPECT_EQ(homesOf(needs, 8), (std::vector<Range>{{0, 1024}, {}}));
}

}  // namespace
}  // namespace skel::detail
