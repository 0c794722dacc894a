// What is particular to the CUDA back end, over the fake CUDA runtime.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"

#include <cstdlib>

namespace skel::test {
namespace {

using detail::uninitialized;
using Gpu = MachineTest;
using Names = std::vector<std::string>;

constexpr std::size_t count = 5003;
constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t perMebibyte = mebibyte / sizeof(Number);

std::ptrdiff_t callsOf(const char* function) { return std::ranges::count(fake_cuda::takeCalls(), function); }

/// Starts the devices, and forgets the calls that this took.
void start() {
  devices();
  fake_cuda::takeCalls();
}

TEST_F(Gpu, EveryCardIsUsedByDefault) {
  useDevices("");
  EXPECT_EQ(devices().size(), 4U);
  EXPECT_EQ(devices().back().name, "gpu:3");
}

TEST_F(Gpu, WithoutADriverOnlyNamingOneIsAnError) {
  fake_cuda::reset({.gpus = 0, .driverVersion = 0});
  useDevices("gpu:0");
  EXPECT_NE(errorOf(devices).find("there is no NVIDIA driver"), std::string::npos);
  useDevices("");
  EXPECT_EQ(devices().at(0).name, "cpu");
}

TEST_F(Gpu, ADriverWithoutGpusLeavesTheCpu) {
  fake_cuda::reset({.gpus = 0});
  useDevices("");
  EXPECT_EQ(devices().at(0).name, "cpu");
}

TEST_F(Gpu, AutoTriesEachDeviceAndTheProfileShowsItsChoice) {
  useDevices("auto");
  setenv("SKEL_PROFILE", "1", 1);
  const Numbers numbers = sample(count);
  const Vector<Number> input(numbers);
  for (int call = 0; call < 200; ++call) ASSERT_EQ(composeAll(count, in(input)), composed(numbers));
  EXPECT_EQ(devices().size(), 5U);
  EXPECT_EQ(stats().bytesToDevice + stats().bytesBetweenDevices, 4 * count * sizeof(Number));
  testing::internal::CaptureStderr();
  detail::Runtime::current().stopProfiling();
  const std::string report = testing::internal::GetCapturedStderr();
  EXPECT_NE(report.find("auto chose\napp.cpp:7, 5003 elements: "), std::string::npos) << report;
  EXPECT_NE(report.find(" of 200 calls"), std::string::npos) << report;
}

TEST_F(Gpu, ARuntimeOfAnotherMajorVersionIsRefused) {
  fake_cuda::reset({.runtimeVersion = CUDART_VERSION - 1000});
  useDevices("");
  EXPECT_NE(errorOf(devices).find("build both with one toolkit"), std::string::npos);
}

TEST_F(Gpu, ADriverThatCannotBeUsedIsNamed) {
  fake_cuda::reset({.driverVersion = 11040});
  for (const char* setting : {"gpu:0", ""}) {
    useDevices(setting);
    const std::string message = errorOf(devices);
    EXPECT_NE(message.find("supports CUDA 11.4"), std::string::npos) << message;
    EXPECT_NE(message.find("update the driver"), std::string::npos) << message;
  }
  fake_cuda::failCall("cudaGetDeviceCount", 1, cudaErrorSystemDriverMismatch);
  EXPECT_TRUE(errorOf(devices).ends_with("nvidia-smi; to run without GPUs, set SKEL_DEVICES=cpu"));
  useDevices("cpu");
  EXPECT_EQ(devices().at(0).name, "cpu");
}

TEST_F(Gpu, ACardWithoutCodeIsNamedBeforeAnotherHasRun) {
  fake_cuda::reset({.gpuWithoutCode = 1});
  useDevices("gpu:0,gpu:1");
  Vector<Number> x(sample(count));
  const std::string message = errorOf([&] { add(1, count, in(x), out(x)); });
  EXPECT_TRUE(message.ends_with("build with --arch=sm_90, or leave gpu:1 out of SKEL_DEVICES")) << message;
  EXPECT_TRUE(contents(x) == sample(count));
}

TEST_F(Gpu, CallsWaitOnlyWhenTheyMust) {
  useDevices("gpu:0,gpu:1");
  start();
  Vector<Number> x(sample(count));
  composePrefixes(count, in(x), out(x));
  EXPECT_EQ(callsOf("cudaStreamSynchronize"), 0);
  EXPECT_GT(fake_cuda::usage(1).queuedOperations, 0U);
  wait();
  EXPECT_EQ(fake_cuda::usage(1).queuedOperations, 0U);

  detail::Program printing = addCaptured;
  printing.traits.prints = true;
  const Number addend = 1;
  call(printing, count, {in(x), out(x)}, &addend);
  EXPECT_EQ(fake_cuda::usage(0).queuedOperations + fake_cuda::usage(1).queuedOperations, 0U);
}

TEST_F(Gpu, TheCallersCurrentDeviceIsLeftAsItWas) {
  useDevices("gpu:1,gpu:2");
  cudaSetDevice(3);
  Vector<Number> x(sample(count));
  composePrefixes(count, in(x), out(x));
  EXPECT_EQ(x.get(count - 1), composed(sample(count)));
  int current = 0;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 3);
}

TEST_F(Gpu, NoContextIsStartedOnACardThatIsNotUsed) {
  useDevices("gpu:1,gpu:2");
  Vector<Number> x(sample(count));
  composePrefixes(count, in(x), out(x));
  EXPECT_EQ(x.get(count - 1), composed(sample(count)));
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);
  EXPECT_FALSE(fake_cuda::usage(0).hasContext);
}

TEST_F(Gpu, TheCallersPendingErrorIsNeitherThrownNorCleared) {
  useDevices("gpu:0,gpu:1");
  fake_cuda::failCall("cudaSetDevice", 1, cudaErrorInvalidDevice);
  cudaSetDevice(1);
  EXPECT_EQ(composeAll(count, in(sample(count).data())), composed(sample(count)));
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_F(Gpu, EachCardHoldsOnlyItsShareAndReusesIt) {
  useDevices("");
  start();
  for (int round = 0; round < 3; ++round) {
    Vector<Number> x(8 * perMebibyte, 0);
    add(1, x.size(), in(x), out(x));
  }
  EXPECT_EQ(callsOf("cudaMalloc"), 4);
  for (int gpu = 0; gpu < 4; ++gpu) EXPECT_EQ(fake_cuda::usage(gpu).bytes, 2 * mebibyte);
}

TEST_F(Gpu, LargeTransfersAreStagedInPieces) {
  useDevices("gpu:1");
  const Numbers numbers = sample(3 * perMebibyte + 5);
  Vector<Number> x(numbers);
  add(1, x.size(), in(x), out(x));
  EXPECT_GT(callsOf("cudaMemcpyAsync"), 4);
  EXPECT_TRUE(contents(x) == plus(numbers, 1));
}

TEST_F(Gpu, ManySmallUploadsDoNotOvertakeEachOther) {
  useDevices("gpu:0");
  Vector<Number> sum(count, 0);
  for (Number round = 1; round <= 60; ++round)
    addPairs(count, in(Numbers(count, round).data()), in(sum), out(sum));
  EXPECT_TRUE(contents(sum) == Numbers(count, 60 * 61 / 2));
}

TEST_F(Gpu, CardsThatAreNotPeersPreferTheHostsCopy) {
  for (const bool allowsPeers : {true, false}) {
    fake_cuda::reset({.allowsPeers = allowsPeers});
    useDevices("gpu:0,gpu:1");
    const ScopedMachine machine;
    const Vector<Number> x(sample(count + 1));
    composeAll(count, in(x));
    EXPECT_EQ(composeAll(count, in(x, 1), x.get(0)), composed(sample(count + 1)));
    EXPECT_EQ(stats().bytesBetweenDevices, allowsPeers ? sizeof(Number) : 0);
    EXPECT_EQ(callsOf("cudaDeviceEnablePeerAccess"), allowsPeers ? 2 : 0);
    EXPECT_EQ(fake_cuda::takeViolations(), Names{});
  }
}

TEST_F(Gpu, AFullCardTakesBackIdleMemoryFromAllItsDevices) {
  fake_cuda::reset({.bytesPerGpu = 2 * mebibyte + 1024});
  useDevices("gpu:0,gpu:0");
  {
    Vector<Number> filling(2 * perMebibyte, 0);
    addIndices(filling.size(), out(filling));
  }
  using Large = detail::Bytes<8192, 8>;
  detail::Program nothing;
  nothing.gpu = [](const detail::Step& /*step*/, detail::GpuQueue& /*queue*/) {};
  call(nothing, 256, {in(Vector<Large>(256))});
  EXPECT_EQ(fake_cuda::usage(0).bytes, 2 * mebibyte);
}

TEST_F(Gpu, ACopyThatDoesNotFitGoesToTheHost) {
  fake_cuda::reset({.bytesPerGpu = 100000});
  useDevices("gpu:0");
  Vector<Number> x(sample(count));
  add(1, count, in(x), out(x));
  const Vector<Number> copy = x;
  x.clear();
  EXPECT_TRUE(contents(copy) == plus(sample(count), 1));
}

TEST_F(Gpu, LimitsAreRaisedOnceWhenAKernelNeedsIt) {
  useDevices("gpu:0");
  Vector<Number> x(count, 0);
  add(1, count, in(x), out(x));
  EXPECT_EQ(fake_cuda::usage(0).stackLimit, 1024U);
  detail::Program recursive = addCaptured;
  recursive.traits.recursive = true;
  gpuDemands.sharedBytes = 100 << 10;
  const Number addend = 1;
  call(recursive, count, {in(x), out(x)}, &addend);
  EXPECT_EQ(fake_cuda::usage(0).stackLimit, 8192U);
  fake_cuda::takeCalls();
  call(recursive, count, {in(x), out(x)}, &addend);
  EXPECT_EQ(fake_cuda::takeCalls(), Names{"cudaLaunchKernelExC"});
}

class GpuOfGeneration : public MachineTest, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Major, GpuOfGeneration, testing::Values(8, 9));

TEST_P(GpuOfGeneration, StartsKernelsEarlyFromNine) {
  fake_cuda::reset({.computeMajor = GetParam()});
  useDevices("gpu:0");
  Vector<Number> x(count, 0);
  addIndices(count, out(x));
  gpuDemands.startsEarly = true;
  addIndices(count, out(x));
  EXPECT_EQ(fake_cuda::usage(0).earlyLaunches, GetParam() >= 9 ? 1U : 0U);
}

TEST_F(Gpu, TheBoardIsZeroedOnlyWhenNew) {
  useDevices("gpu:0");
  static std::size_t bytes;
  static detail::GpuQueue::Board board;
  detail::Program program;
  program.gpu = [](const detail::Step& /*step*/, detail::GpuQueue& queue) { board = queue.board(bytes); };
  const auto lastByteOfBoard = [&](std::size_t size) -> char& {
    bytes = size;
    call(program, 1, {});
    wait();
    return static_cast<char*>(board.memory)[size - 1];
  };
  EXPECT_EQ(std::exchange(lastByteOfBoard(100), 7), 0);
  const std::uint32_t epoch = board.epoch;
  EXPECT_EQ(lastByteOfBoard(100), 7);
  EXPECT_TRUE(epoch != 0 && board.epoch != epoch);
  EXPECT_EQ(lastByteOfBoard(10000), 0);
}

TEST_F(Gpu, ACallWithoutGpuCodeSaysHowToGetIt) {
  useDevices("gpu:0");
  EXPECT_NE(errorOf([] { call({}, 1, {}); }).find("--target=cpu"), std::string::npos);
}

TEST_F(Gpu, ContainersAndCallsWorkAfterTheDriverHasShutDown) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  useDevices("gpu:0,gpu:1");
  static Vector<Number>* survivor;
  const auto lastWord = [] {
    int gpu = 0;
    const bool driverIsGone = cudaGetDevice(&gpu) == cudaErrorCudartUnloading;
    composePrefixes(count, in(*survivor), out(*survivor));
    std::_Exit(driverIsGone && contents(*survivor) == prefixesOf(sample(count)) ? 42 : 1);
  };
  const auto program = [&] {
    static_cast<void>(std::atexit(lastWord));
    survivor = new Vector<Number>(uninitialized<Number>(count));
    add(0, count, in(sample(count).data()), out(*survivor));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(42), "");
}

}  // namespace
}  // namespace skel::test
