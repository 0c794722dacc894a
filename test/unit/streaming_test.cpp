// Calls on devices that are too small for them.
#include "fixture.hpp"
#include "key_programs.hpp"

#include <cstdlib>

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#endif

namespace skel::test {
namespace {

constexpr std::size_t many = 200'003;

void expectCallsWork() {
  const Numbers numbers = sample(many);
  const Vector<Number> x(numbers);
  Vector<Number> y(many, 0);
  add(5, many, in(x), out(y));
  EXPECT_EQ(composeAll(many, in(y), 1), compose(1, composed(plus(numbers, 5))));
  composePrefixes(many, in(y), out(y));
  EXPECT_TRUE(contents(y) == prefixesOf(plus(numbers, 5)));
  const Number addend = 2;
  call(addChecked, many, {in(x), out(y)}, &addend);
  EXPECT_TRUE(contents(y) == plus(numbers, 2));
}

using Streaming = DevicesTest;
INSTANTIATE_TEST_SUITE_P(On, Streaming, testing::ValuesIn(deviceSettings()), nameOfSetting);

TEST_P(Streaming, GivesTheResultsOfACallInMemory) {
  setenv("SKEL_MEMORY_LIMIT", "256K", 1);
  gpuDemands.scratchBytes = 1000;
  expectCallsWork();
}

using Eviction = MachineTest;

TEST_F(Eviction, TakesTheLongestUnusedAndNoMoreThanItMust) {
  constexpr std::size_t count = 1000;
  setenv("SKEL_MEMORY_LIMIT", "25000", 1);
  useDevices("sim:1");
  std::vector<Vector<Number>> vectors(4, Vector<Number>(count, 1));
  for (const std::size_t k : {0, 1, 2, 0, 3}) add(1, count, in(vectors[k]), out(vectors[k]));
  EXPECT_EQ(stats().bytesToHost, count * sizeof(Number));
  for (const std::size_t k : {0, 2, 3}) add(1, count, in(vectors[k]), out(vectors[k]));
  EXPECT_EQ(stats().bytesToDevice, 0U);
  EXPECT_TRUE(contents(vectors[1]) == Numbers(count, 2));
}

/// Somewhere in this range of limits the pass fits, and what it has kept does not.
TEST_F(Eviction, NeverStartsACallAgainToPlaceItsResults) {
  constexpr std::size_t count = 30 * runLength;
  const Numbers numbers = sample(count);
  useDevices("sim:1");
  std::size_t placedOnHost = 0;
  for (std::size_t extra = 0; extra < 1024; extra += 32) {
    setenv("SKEL_MEMORY_LIMIT", std::to_string(3 * count * sizeof(Number) + extra).c_str(), 1);
    const ScopedMachine machine;
    Vector<Number> starts;
    Vector<Number> totals;
    composeRuns(count, in(Vector<Number>(numbers)), starts, totals);
    placedOnHost += stats().bytesToHost == starts.size() * sizeof(Number) ? 1 : 0;
    ASSERT_EQ(starts.size(), count / runLength);
    EXPECT_EQ(starts.get(starts.size() - 1), count - runLength);
    EXPECT_EQ(totals.get(0), composed({numbers.data(), numbers.data() + runLength}));
  }
  EXPECT_GT(placedOnHost, 0U);
}

TEST_F(Eviction, IsNotCausedByASmallSliceFarFromADevicesBlock) {
  constexpr std::size_t few = 4096;
  setenv("SKEL_MEMORY_LIMIT", "1M", 1);
  useDevices("sim:4");
  Numbers numbers(many, 3);
  Vector<Number> x(many, 1);
  add(2, many, in(x), out(x));
  for (const std::size_t first : {many - few, std::size_t{0}}) {
    add(7, few, in(Numbers(few, 2).data()), out(x, first));
    std::fill_n(numbers.data() + first, few, 9);
    EXPECT_EQ(composeAll(few, in(x, first)), composed(Numbers(few, 9)));
  }
  const Vector<Number> copied = x;
  EXPECT_EQ(composeAll(many, in(x)), composed(numbers));
  EXPECT_EQ(stats().bytesToHost, 0U);
  EXPECT_TRUE(contents(copied) == numbers);
}

#ifdef SKEL_TEST_FAKE_CUDA
using FullCard = MachineTest;

TEST_F(FullCard, IsStreamedThroughWithNoLimitSet) {
  fake_cuda::reset({.bytesPerGpu = 700'000});
  useDevices("gpu:0,gpu:0");
  expectCallsWork();
}

TEST_F(FullCard, HoldsNoMoreThanTheLimit) {
  setenv("SKEL_MEMORY_LIMIT", "1M", 1);
  useDevices("gpu:0");
  expectCallsWork();
  EXPECT_LE(fake_cuda::usage(0).bytes, 1U << 20U);
}

TEST_F(FullCard, LeavesTheOutputAloneIfNoChunkHasRun) {
  setenv("SKEL_MEMORY_LIMIT", "256K", 1);
  useDevices("gpu:0");
  const Vector<Number> x(sample(many));
  Vector<Number> y(many, 5);
  fake_cuda::failCall("pthread_create", 1, cudaErrorUnknown);
  EXPECT_NE(errorOf([&] { add(1, many, in(x), out(y)); }), "");
  EXPECT_TRUE(contents(y) == Numbers(many, 5));
}

TEST_F(FullCard, EvictsWhenTheDriverHasNoRoomForAKernel) {
  constexpr std::size_t count = 1000;
  useDevices("gpu:0");
  Vector<Number> idle(count, 1);
  Vector<Number> used(count, 1);
  add(1, count, in(idle), out(idle));
  fake_cuda::failCall("cudaLaunchKernelExC", 1, cudaErrorMemoryAllocation);
  add(2, count, in(used), out(used));
  EXPECT_EQ(stats().bytesToHost, count * sizeof(Number));
  EXPECT_TRUE(contents(used) == Numbers(count, 3));
  EXPECT_TRUE(contents(idle) == Numbers(count, 2));
}

/// Idle containers fill one of two cards, so that the other runs its step and this one lacks scratch memory.
class NoRoomForScratch : public MachineTest, public testing::WithParamInterface<std::size_t> {
 protected:
  static constexpr std::size_t count = 1024;

  NoRoomForScratch() {
    setenv("SKEL_MEMORY_LIMIT", "256K", 1);
    useDevices("gpu:0,gpu:1");
    for (Vector<Number>& idle : idle_) {
      idle.setDistribution(single(GetParam()));
      add(1, idle.size(), in(idle), out(idle));
    }
    gpuDemands.scratchBytes = 100 << 10;
  }

  ~NoRoomForScratch() override {
    // A streamed call would have evicted them all.
    EXPECT_GT(fake_cuda::usage(static_cast<int>(GetParam())).bytes, gpuDemands.scratchBytes + (100 << 10));
    for (const Vector<Number>& idle : idle_) EXPECT_TRUE(contents(idle) == Numbers(idle.size(), 2));
  }

  const Numbers numbers_ = sample(count);
  Vector<Number> x_{numbers_};

 private:
  std::vector<Vector<Number>> idle_{4, Vector<Number>((50 << 10) / sizeof(Number), 1)};
};
INSTANTIATE_TEST_SUITE_P(OnGpu, NoRoomForScratch, testing::Values(0, 1));

TEST_P(NoRoomForScratch, AReductionEvicts) { EXPECT_EQ(composeAll(count, in(x_)), composed(numbers_)); }

TEST_P(NoRoomForScratch, AReductionThatWritesInPlaceEvictsAndWritesOnce) {
  EXPECT_EQ(incrementAndCompose(count, x_), composed(plus(numbers_, 1)));
  EXPECT_TRUE(contents(x_) == plus(numbers_, 1));
}

TEST_P(NoRoomForScratch, AScanInPlaceEvicts) {
  composePrefixes(count, in(x_), out(x_));
  EXPECT_TRUE(contents(x_) == prefixesOf(numbers_));
}

TEST_P(NoRoomForScratch, AFilterEvicts) {
  Vector<Number> kept;
  keepOdd(count, in(x_), kept);
  Numbers odd = numbers_;
  std::erase_if(odd, [](Number number) { return number % 2 == 0; });
  EXPECT_TRUE(contents(kept) == odd);
}

TEST_P(NoRoomForScratch, AnAccumulationEvictsAndAddsOnce) {
  accumulateReversed(count, in(Numbers(count, 3).data()), out(x_));
  EXPECT_TRUE(contents(x_) == plus(numbers_, 3));
}

TEST_F(FullCard, KeepsWhatFitsTheLimitWithoutRounding) {
  constexpr std::size_t count = 530'000 / sizeof(Number);
  setenv("SKEL_MEMORY_LIMIT", "600K", 1);
  useDevices("gpu:0");
  Vector<Number> x(count, 1);
  add(1, count, in(x), out(x));
  EXPECT_EQ(stats().bytesToHost, 0U);
}
#endif

}  // namespace
}  // namespace skel::test
