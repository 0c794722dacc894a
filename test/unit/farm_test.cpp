#include "fixture.hpp"

#include <skel/farm.hpp>

#include <thread>

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#endif

namespace skel::test {
namespace {

using Farm = DevicesTest;
using FarmOnSims = MachineTest;

constexpr std::size_t count = 5003;

TEST_P(Farm, TasksShareAnInput) {
  const Numbers numbers = sample(count);
  Vector<Number> input(numbers);
  add(1, count, in(input), out(input));
  const auto prefixes = [&] {
    Vector<Number> result(count);
    composePrefixes(count, in(input), out(result));
    return result;
  };
  const auto total = [&] { return composeAll(count, in(input)); };
  const auto [first, sum, second] = farm(prefixes, total, prefixes);
  EXPECT_EQ(sum, composed(plus(numbers, 1)));
  EXPECT_EQ(contents(first), prefixesOf(plus(numbers, 1)));
  EXPECT_EQ(first, second);
}

INSTANTIATE_TEST_SUITE_P(, Farm, testing::ValuesIn(deviceSettings()), nameOfSetting);

std::atomic<int> kernelsRunning;
std::atomic<int> kernelsThatMet;

void awaitAnotherKernel(const detail::Step& /*step*/) {
  ++kernelsRunning;
  const auto limit = detail::now() + std::chrono::seconds(20);
  while (kernelsRunning < 2 && detail::now() < limit) std::this_thread::yield();
  if (kernelsRunning == 2) ++kernelsThatMet;
}

TEST_F(FarmOnSims, KernelsOfTwoTasksOverlapOnOneInput) {
  useDevices("sim:2");
  kernelsRunning = kernelsThatMet = 0;
  Vector<Number> input(sample(count));
  add(1, count, in(input), out(input));
  const detail::Program meeting{.traits = {}, .host = awaitAnotherKernel};
  const auto task = [&] { call(meeting, count, {in(input)}); };
  farm(task, task);
  EXPECT_EQ(kernelsThatMet, 2);
}

TEST_F(FarmOnSims, AnotherTasksInputIsEvictedFromThisTasksDevice) {
  useDevices("sim:2");
  setenv("SKEL_MEMORY_LIMIT", "100K", 1);
  kernelsRunning = 0;
  const Numbers numbers = sample(count);
  Vector<Number> input(sample(2 * count));
  input.setDistribution(copy());
  composeAll(2 * count, in(input));
  input.setDistribution(block());
  const detail::Program meeting{.traits = {}, .host = awaitAnotherKernel};
  Vector<Number> sums(count, 0);
  farm([&] { call(meeting, 2 * count, {in(input)}); },
       [&] {
         while (kernelsRunning == 0) std::this_thread::yield();
         EXPECT_EQ(errorOf([&] { accumulateReversed(count, in(numbers.data()), out(sums)); }), "");
         ++kernelsRunning;
       });
  EXPECT_EQ(sums.get(0), numbers.back());
}

TEST_F(FarmOnSims, ATaskEvictsAndStreamsOnItsOwnDevice) {
  useDevices("sim:2");
  setenv("SKEL_MEMORY_LIMIT", "16K", 1);
  const Numbers numbers = sample(count);
  const Vector<Number> input(numbers);
  const auto task = [&] { return composeAll(count, in(input)); };
  EXPECT_EQ(farm(task, task, task), std::tuple(composed(numbers), composed(numbers), composed(numbers)));
}

#ifdef SKEL_TEST_FAKE_CUDA
using FarmOnGpus = MachineTest;

TEST_F(FarmOnGpus, LeavesNoWorkForALaterWaitToHoldOtherTasksUpWith) {
  useDevices("gpu:0,gpu:1");
  Vector<Number> numbers(count, 1);
  const auto queuedAfterAMap = [&] {
    add(1, count, in(numbers), out(numbers));
    return fake_cuda::usage(0).queuedOperations;
  };
  EXPECT_EQ(std::get<0>(farm(queuedAfterAMap, [] {})), 0U);
  EXPECT_NE(queuedAfterAMap(), 0U);
}
#endif

}  // namespace
}  // namespace skel::test
