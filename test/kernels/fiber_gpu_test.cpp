// The emulator must expose the faults that the kernel tests rely on it to find.
#include "../support/fiber_gpu.hpp"
#include "../support/fiber_intrinsics.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace skel::test {
namespace {

using namespace detail::gpu;

using Kernel = void (*)();

void run(Kernel kernel, std::uint32_t blocks, std::uint32_t threads) {
  void (*const call)(const Kernel&) = [](const Kernel& function) { function(); };
  FiberGpu(1).launch({.kernel = reinterpret_cast<const void*>(call),
                      .parameter = &kernel,
                      .blocks = blocks,
                      .threads = threads,
                      .sharedBytes = threads});
}

template <bool Synchronised> unsigned staleReads() {
  static unsigned stale = 0;
  stale = 0;
  run(
      [] {
        sharedMemory()[threadIndex()] = std::byte{1};
        if (Synchronised) syncBlock();
        if (sharedMemory()[threadIndex() ^ 32U] != std::byte{1}) ++stale;
      },
      1, 64);
  return stale;
}

TEST(FiberGpu, AMissingBarrierReadsJunk) {
  EXPECT_EQ(staleReads<true>(), 0U);
  EXPECT_GT(staleReads<false>(), 0U);
}

TEST(FiberGpu, BlocksRunOutOfOrder) {
  static std::vector<unsigned> order;
  order.clear();
  run(
      [] {
        if (threadIndex() == 0) order.push_back(blockIndex());
      },
      40, 32);
  ASSERT_EQ(order.size(), 40U);
  EXPECT_GT(*std::max_element(order.begin(), order.begin() + 5), 20U);
}

TEST(FiberGpu, ADivergentShuffleThrows) {
  EXPECT_THROW(run(
                   [] {
                     if (threadIndex() != 3) shuffleWord(0, 0);
                   },
                   1, 32),
               std::logic_error);
}

TEST(FiberGpu, AnEndlessPollThrows) {
  static const std::uint64_t never = 0;
  EXPECT_THROW(run(
                   [] {
                     while (loadRelaxed(&never) == 0) backOff();
                   },
                   1, 32),
               std::logic_error);
}

TEST(FiberGpu, AWritePastSharedMemoryThrows) {
  EXPECT_THROW(run([] { sharedMemory()[threadIndex() + 1] = std::byte{1}; }, 1, 32), std::logic_error);
}

}  // namespace
}  // namespace skel::test
