// What is left after the fake CUDA runtime has failed a call, or lost a GPU.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"
#include "key_programs.hpp"

#include <algorithm>
#include <utility>

namespace skel::test {
namespace {

using detail::Extent;

/// Enough for a block on each device.
constexpr std::size_t count = 700;

/// A call that makes `y` from `x` and the old `y`.
struct Kind {
  const char* name;
  void (*run)(const Vector<Number>& x, Vector<Number>& y);
  Numbers (*expected)(const Numbers& x, Numbers y);
};

Numbers withPrevious(const Numbers& x, Numbers y) {
  for (std::size_t i = 0; i < count; ++i) y[i] = x[i] + (i == 0 ? 0 : x[i - 1]);
  return y;
}

Numbers inOrderOfRemainders(const Numbers& x, Numbers y) {
  const Numbers values = std::exchange(y, {});
  for (Number remainder = 0; remainder < 8; ++remainder) {
    for (std::size_t i = 0; i < count; ++i) {
      if (x[i] % 8 == remainder) y.push_back(values[i]);
    }
  }
  return y;
}

Numbers runAt(const Numbers& numbers, std::size_t first) {
  return {numbers.data() + first, numbers.data() + std::min(first + runLength, count)};
}

constexpr Kind kinds[] = {
    {"map", [](auto& x, auto& y) { addPairs(count, in(x), in(y), out(y)); },
     [](const Numbers& x, Numbers y) {
       for (std::size_t i = 0; i < count; ++i) y[i] += x[i];
       return y;
     }},
    {"checked",
     [](auto& /*x*/, auto& y) {
       const Number one = 1;
       call(addChecked, count, {in(y), out(y)}, &one);
     },
     [](const Numbers& /*x*/, Numbers y) { return plus(std::move(y), 1); }},
    {"reduce", [](auto& x, auto& y) { y.assign(count, composeAll(count, in(x))); },
     [](const Numbers& x, Numbers y) { return y = Numbers(count, composed(x)); }},
    {"fused", [](auto& /*x*/, auto& y) { incrementAndCompose(count, y); },
     [](const Numbers& /*x*/, Numbers y) { return plus(std::move(y), 1); }},
    {"scan", [](auto& /*x*/, auto& y) { composePrefixes(count, in(y), out(y)); },
     [](const Numbers& /*x*/, Numbers y) { return prefixesOf(std::move(y)); }},
    {"filter",
     [](auto& x, auto& y) {
       Vector<Number> kept;
       keepOdd(count, in(x), kept);
       y = std::move(kept);
     },
     [](const Numbers& x, Numbers y) {
       y = x;
       std::erase_if(y, [](Number number) { return number % 2 == 0; });
       return y;
     }},
    {"sort", [](auto& /*x*/, auto& y) { sortNumbers(count, in(y), out(y)); },
     [](const Numbers& /*x*/, Numbers y) { return std::ranges::sort(y), y; }},
    {"sortByKey",
     [](auto& x, auto& y) {
       Vector<Number> keys(count, 0);
       Vector<Number> values(count, 0);
       sortByRemainder(count, in(x), in(y), out(keys), out(values));
       y = std::move(values);
     },
     inOrderOfRemainders},
    {"scanByKey", [](auto& /*x*/, auto& y) { composePrefixesOfRuns(count, in(y), out(y)); },
     [](const Numbers& /*x*/, Numbers y) {
       for (std::size_t i = 0; i < count; i += runLength) std::ranges::copy(prefixesOf(runAt(y, i)), &y[i]);
       return y;
     }},
    {"reduceByKey",
     [](auto& x, auto& y) {
       Vector<Number> starts;
       Vector<Number> totals;
       composeRuns(count, in(x), starts, totals);
       addPairs(totals.size(), in(starts), in(totals), out(totals));
       y = std::move(totals);
     },
     [](const Numbers& x, Numbers y) {
       y.clear();
       for (std::size_t i = 0; i < count; i += runLength) y.push_back(i + composed(runAt(x, i)));
       return y;
     }},
    {"reduceSegments",
     [](auto& x, auto& y) {
       Vector<Number> totals;
       composeSegments(count, in(x), totals);
       y = std::move(totals);
     },
     [](const Numbers& x, Numbers y) {
       y.clear();
       for (std::size_t i = 0; i < count; i += runLength) y.push_back(compose(0, composed(runAt(x, i))));
       return y;
     }},
    {"scalar",
     [](auto& x, auto& y) {
       Vector<Number> total(1, 0);
       composeInto(count, in(x), total);
       y = std::move(total);
     },
     [](const Numbers& x, Numbers y) { return y = {composed(x)}; }},
    {"stencil", [](auto& x, auto& y) { addPrevious(count, in(x), {Extent::Kind::scaled, 1, 1, 1}, out(y)); },
     withPrevious},
    {"whole", [](auto& x, auto& y) { addPrevious(count, in(x), {}, out(y)); }, withPrevious},
    {"scatter", [](auto& x, auto& y) { accumulateReversed(count, in(x), out(y)); },
     [](const Numbers& x, Numbers y) {
       for (std::size_t i = 0; i < count; ++i) y[count - 1 - i] += x[i];
       return y;
     }},
};

struct Fault {
  const char* function;
  cudaError_t error = cudaErrorUnknown;
  /// If the call throws, it has not changed even its output.
  bool changesNothing = false;
};

constexpr Fault faults[] = {
    {"cudaMalloc", cudaErrorMemoryAllocation, true},
    {"cudaHostAlloc", cudaErrorMemoryAllocation, true},
    {"cudaFuncGetAttributes", cudaErrorMemoryAllocation, true},
    {"pthread_create", cudaErrorUnknown, true},
    {"cudaLaunchKernelExC"},
    {"cudaLaunchKernelExC", cudaErrorMemoryAllocation},
    {"cudaMemcpyAsync"},
    {"cudaMemcpyPeerAsync"},
    {"cudaMemsetAsync"},
};

/// These are part of starting or of a copy, which are alike under every kind of call.
constexpr Fault plumbingFaults[] = {
    {"cuDevicePrimaryCtxRetain", cudaErrorDevicesUnavailable, true},
    {"cudaStreamCreateWithFlags", cudaErrorUnknown, true},
    {"cudaEventCreateWithFlags"},
    {"cudaEventRecord"},
    {"cudaStreamWaitEvent"},
};

/// Reads the devices' copies, where `contents` would prefer the host's.
Numbers contentsOnDevices(const Vector<Number>& vector) {
  Numbers numbers(vector.size());
  add(0, vector.size(), in(vector), out(numbers.data()));
  return numbers;
}

/// Returns whether the call gets as far as the `nth` use of the function.
bool expectSurvives(const Kind& kind, const Fault& fault, std::size_t nth, bool startsOnDevices) {
  static const Numbers input = sample(count);
  static const Numbers before = plus(input, 2);
  const ScopedMachine machine;
  Vector<Number> x(input);
  Vector<Number> y(before);
  if (startsOnDevices) {
    add(0, count, in(x), out(x));
    add(0, count, in(y), out(y));
  }
  fake_cuda::failCall(fault.function, nth, fault.error);
  const std::string message = errorOf([&] { kind.run(x, y); });
  const bool isReached = !fake_cuda::failureIsPending();
  fake_cuda::failCall(fault.function, 0, fault.error);

  SCOPED_TRACE(testing::Message() << fault.function << ' ' << nth << (startsOnDevices ? ", warm: " : ": ")
                                  << message);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  Numbers left = before;
  if (!message.empty()) {
    EXPECT_TRUE(isReached && message.starts_with("app.cpp:7: "));
    left = contentsOnDevices(y);
    EXPECT_TRUE(contents(y) == left) << "the copies of the output differ";
    EXPECT_TRUE(!fault.changesNothing || left == before);
    kind.run(x, y);
  }
  EXPECT_TRUE(contents(y) == kind.expected(input, left));
  EXPECT_TRUE(contents(x) == input);
  return isReached;
}

/// Returns how often the call uses the function.
std::size_t expectSurvivesEach(const Kind& kind, const Fault& fault, bool startsOnDevices = false) {
  std::size_t uses = 0;
  while (expectSurvives(kind, fault, uses + 1, startsOnDevices) && !testing::Test::HasFailure()) ++uses;
  EXPECT_EQ(fake_cuda::liveObjects(), 0U) << fault.function;
  EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>{}) << fault.function;
  fake_cuda::reset();
  return uses;
}

class Faults : public MachineTest, public testing::WithParamInterface<Kind> {};
INSTANTIATE_TEST_SUITE_P(Under, Faults, testing::ValuesIn(kinds),
                         [](const auto& kind) { return kind.param.name; });

TEST_P(Faults, EachFailedCallLeavesARightResultOrACleanError) {
  gpuDemands.scratchBytes = 100;
  for (const char* devices : {"gpu:1", "gpu:0,gpu:1,gpu:1"}) {
    useDevices(devices);
    SCOPED_TRACE(devices);
    for (const Fault& fault : faults) {
      for (const bool startsOnDevices : {false, true}) expectSurvivesEach(GetParam(), fault, startsOnDevices);
    }
  }
}

TEST_P(Faults, AKernelThatFaultsOnAnyGpuNeverGivesAResult) {
  useDevices("gpu:0,gpu:1,gpu:2");
  for (const int gpu : {0, 1, 2}) {
    fake_cuda::reset();
    {
      const ScopedMachine machine;
      const Vector<Number> x(sample(count));
      Vector<Number> y(sample(count));
      fake_cuda::faultNextKernel(gpu);
      const auto use = [&] {
        GetParam().run(x, y);
        contents(y);
      };
      // Another card may be the first to report the fault.
      for (const std::string& message : {errorOf(use), errorOf(use), errorOf(wait)}) {
        EXPECT_NE(message.find(" is lost until"), std::string::npos) << message;
      }
      EXPECT_TRUE(contents(x) == sample(count));
    }
    EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>{});
    EXPECT_EQ(fake_cuda::liveObjects(), 0U);
  }
}

using GpuFault = MachineTest;

/// A scatter uses every function of both lists.
constexpr const Kind& scatter = kinds[std::size(kinds) - 1];

TEST_F(GpuFault, EachFailedStreamOrEventLeavesACleanError) {
  useDevices("gpu:0,gpu:1");
  for (const Fault& fault : plumbingFaults)
    EXPECT_GT(expectSurvivesEach(scatter, fault), 0U) << fault.function;
}

TEST_F(GpuFault, EveryFunctionOfTheSweepIsReached) {
  useDevices("gpu:0,gpu:1");
  for (const Fault& fault : faults) EXPECT_TRUE(expectSurvives(scatter, fault, 1, false)) << fault.function;
}

TEST_F(GpuFault, AFailedCopyInAnOverlappedMergeLeavesTheDevicesUsable) {
  useDevices("gpu:0,gpu:1");
  constexpr std::size_t large = std::size_t{1} << 18;
  const Vector<Number> x(large, 3);
  Vector<Number> sums(large, 4);
  devices();
  fake_cuda::failCall("cudaMemcpyPeerAsync", 2, cudaErrorUnknown);
  EXPECT_NE(errorOf([&] { accumulateReversed(large, in(x), out(sums)); }), "");
  sums.fill(4);
  accumulateReversed(large, in(x), out(sums));
  EXPECT_TRUE(contents(sums) == Numbers(large, 7));
}

TEST_F(GpuFault, ALargeCopyDoesWithoutThreadsOrPinnedMemory) {
  useDevices("gpu:0");
  const Numbers numbers = sample(270000);
  for (const char* function : {"pthread_create", "cudaHostAlloc"}) {
    const ScopedMachine machine;
    fake_cuda::failCall(function, 1, cudaErrorMemoryAllocation);
    EXPECT_TRUE(contentsOnDevices(Vector<Number>(numbers)) == numbers) << function;
  }
}

TEST_F(GpuFault, AFaultedReductionThrowsInsteadOfHanging) {
  useDevices("gpu:0");
  fake_cuda::faultNextKernel(0);
  EXPECT_EQ(errorOf([] { composeAll(count, in(Vector<Number>(count, 0))); }),
            "app.cpp:7: gpu:0 is lost until the program is restarted: it failed while running a kernel: an "
            "illegal memory access");
}

TEST_F(GpuFault, LosesEveryGpuButNotWhatTheHostHolds) {
  useDevices("gpu:0,gpu:1");
  const Vector<Number> uploaded(sample(count));
  Vector<Number> split(count, 0);
  add(1, count, in(uploaded), out(split));
  wait();
  fake_cuda::faultNextKernel(0);
  addIndices(count, out(split));
  EXPECT_TRUE(errorOf(wait).starts_with("gpu:0 is lost"));
  fake_cuda::takeCalls();
  for (const std::size_t index : {std::size_t{0}, count - 1})
    EXPECT_TRUE(errorOf([&] { static_cast<void>(split.get(index)); }).starts_with("gpu:0 is lost"));
  EXPECT_EQ(fake_cuda::takeCalls(), std::vector<std::string>{});
  EXPECT_TRUE(contents(uploaded) == sample(count));
}

}  // namespace
}  // namespace skel::test
