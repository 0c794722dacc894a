// Which way copies between cards take, over the fake CUDA runtime.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"

#include <algorithm>
#include <cstdlib>

namespace skel::test {
namespace {

using Peers = MachineTest;

std::ptrdiff_t callsOf(const char* function) { return std::ranges::count(fake_cuda::takeCalls(), function); }

/// Sends totals, halos, whole containers and replicas between all cards. Returns what was printed.
std::string expectCallsWork() {
  constexpr std::size_t count = 5003;
  testing::internal::CaptureStderr();
  Vector<Number> x(sample(count));
  Vector<Number> y(count, 0);
  Vector<Number> z(count, 0);
  composePrefixes(count, in(x), out(x));
  addPrevious(count, in(x), {detail::Extent::Kind::scaled, 1, 1, 1}, out(y));
  addPrevious(count, in(x), {}, out(z));
  accumulateReversed(count, in(y), out(z));
  const Numbers prefixes = prefixesOf(sample(count));
  const auto pair = [&](std::size_t i) { return prefixes[i] + (i == 0 ? 0 : prefixes[i - 1]); };
  Numbers expected(count);
  for (std::size_t i = 0; i < count; ++i) expected[i] = pair(i) + pair(count - 1 - i);
  EXPECT_TRUE(contents(z) == expected);
  return testing::internal::GetCapturedStderr();
}

TEST_F(Peers, EachLinkIsTestedOnceEachWay) {
  useDevices("gpu:0,gpu:1,gpu:1,gpu:3");
  devices();
  EXPECT_EQ(callsOf("cudaMemcpyPeerAsync"), 6);
  EXPECT_EQ(expectCallsWork(), "");
  EXPECT_GT(callsOf("cudaMemcpyPeerAsync"), 0);
}

TEST_F(Peers, LinksThatLoseDataAreAvoidedWithOneWarning) {
  fake_cuda::reset({.gpuBehindIommu = 1});
  useDevices("gpu:0,gpu:1,gpu:2");
  const std::string warning = expectCallsWork();
  EXPECT_NE(warning.find("lose data between gpu:0 and gpu:1, gpu:1 and gpu:2, so"), std::string::npos)
      << warning;
  EXPECT_EQ(std::ranges::count(warning, '\n'), 1);
  EXPECT_EQ(callsOf("cudaDeviceDisablePeerAccess"), 4);
  EXPECT_TRUE(detail::Runtime::current().machine.links()(0, 2));
}

TEST_F(Peers, ABrokenLinkThatTheUserEnabledStaysEnabledAndUnused) {
  fake_cuda::reset({.gpuBehindIommu = 1});
  useDevices("gpu:0,gpu:1");
  cudaDeviceEnablePeerAccess(1, 0);
  EXPECT_NE(expectCallsWork(), "");
  EXPECT_EQ(cudaDeviceDisablePeerAccess(1), cudaSuccess);
}

TEST_F(Peers, TheSettingTurnsDirectCopiesOff) {
  fake_cuda::reset({.gpuBehindIommu = 1});
  useDevices("gpu:0,gpu:1");
  setenv("SKEL_PEER_COPIES", "0", 1);
  EXPECT_EQ(expectCallsWork(), "");
  EXPECT_EQ(
      std::ranges::count_if(fake_cuda::takeCalls(),
                            [](const std::string& name) { return name.find("Peer") != std::string::npos; }),
      0);
}

TEST_F(Peers, ALargeCopyThroughTheHostComesInPieces) {
  constexpr std::size_t count = (std::size_t{17} << 20) / sizeof(Number);
  useDevices("gpu:0,gpu:1");
  setenv("SKEL_PEER_COPIES", "0", 1);
  Vector<Number> x(count, 0);
  x.setDistribution(single(0));
  addIndices(count, out(x));
  x.setDistribution(single(1));
  add(1, count, in(x), out(x));
  for (const std::size_t i : {std::size_t{0}, count / 2, count - 1}) EXPECT_EQ(x.get(i), i + 1);
}

TEST_F(Peers, ABadSettingIsNamedEvenWithoutGpus) {
  useDevices("cpu");
  setenv("SKEL_PEER_COPIES", "off", 1);
  EXPECT_EQ(errorOf(devices),
            "SKEL_PEER_COPIES=\"off\": allowed is 0 (copy between GPUs through the host) or 1");
}

}  // namespace
}  // namespace skel::test
