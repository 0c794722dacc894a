// The fake CUDA runtime catches what it claims to.
#include "../support/fake_cuda.hpp"

#include <gtest/gtest.h>

namespace skel::test::fake_cuda {
namespace {

using Violations = std::vector<std::string>;

/// Writes one int through the pointer that is its parameter.
constexpr Kernel storeOne{
    sizeof(int*),
    [](const void* parameter) {
      return std::vector<Touch>{{*static_cast<int* const*>(parameter), sizeof(int), true}};
    },
    [](const void* parameter) { **static_cast<int* const*>(parameter) = 1; }};

/// Two GPUs with a stream and an int each. The second is current.
class FakeCuda : public testing::Test {
 protected:
  FakeCuda() {
    reset({.speeds = {.launchLatency = 8, .memoryBandwidth = 4, .linkBandwidth = 2, .busBandwidth = 1}});
    cudaHostAlloc(reinterpret_cast<void**>(&pinned_), sizeof(int), 0);
    *pinned_ = 0;
    for (const int gpu : {0, 1}) {
      cudaSetDevice(gpu);
      cudaStreamCreateWithFlags(&streams_[gpu], cudaStreamNonBlocking);
      cudaMalloc(&memory_[gpu], sizeof(int));
    }
  }

  static cudaError_t launch(cudaStream_t stream, void* target) {
    cudaLaunchConfig_t config{};
    config.stream = stream;
    void* parameter = static_cast<void*>(&target);
    return cudaLaunchKernelExC(&config, &storeOne, &parameter);
  }

  cudaStream_t streams_[2]{};
  void* memory_[2]{};
  int* pinned_ = nullptr;
};

TEST_F(FakeCuda, DefersWorkUntilTheHostWaits) {
  launch(streams_[1], memory_[1]);
  cudaMemcpyAsync(pinned_, memory_[1], sizeof(int), cudaMemcpyDeviceToHost, streams_[1]);
  cudaStreamSynchronize(streams_[0]);
  EXPECT_EQ(*pinned_, 0);
  cudaStreamSynchronize(streams_[1]);
  EXPECT_EQ(*pinned_, 1);
  EXPECT_EQ(takeViolations(), Violations{});
}

TEST_F(FakeCuda, CatchesAWrongCurrentDevice) {
  EXPECT_NE(launch(streams_[0], memory_[0]), cudaSuccess);
  EXPECT_EQ(takeViolations(), Violations{"cudaLaunchKernelExC: wrong current device"});
}

TEST_F(FakeCuda, CatchesForeignPointers) {
  int pageable = 0;
  launch(streams_[1], memory_[0]);
  cudaMemcpyAsync(memory_[1], &pageable, sizeof(int), cudaMemcpyHostToDevice, streams_[1]);
  cudaMemsetAsync(memory_[1], 0, sizeof(int) + 1, streams_[1]);
  EXPECT_EQ(takeViolations(),
            (Violations{"cudaLaunchKernelExC: foreign pointer", "cudaMemcpyAsync: foreign pointer",
                        "cudaMemsetAsync: foreign pointer"}));
}

TEST_F(FakeCuda, CatchesAMissingWaitBetweenStreams) {
  cudaEvent_t written = nullptr;
  cudaEventCreateWithFlags(&written, 0);
  launch(streams_[1], memory_[1]);
  cudaEventRecord(written, streams_[1]);
  cudaSetDevice(0);
  const auto copy = [&] { cudaMemcpyPeerAsync(memory_[0], 0, memory_[1], 1, sizeof(int), streams_[0]); };
  copy();
  EXPECT_EQ(takeViolations(),
            Violations{"cudaMemcpyPeerAsync: missing wait: another stream uses the same bytes"});
  cudaStreamWaitEvent(streams_[0], written, 0);
  copy();
  EXPECT_EQ(takeViolations(), Violations{});
  cudaEventDestroy(written);
}

TEST_F(FakeCuda, CatchesAMissingWaitOnTheHost) {
  cudaMemcpyAsync(memory_[1], pinned_, sizeof(int), cudaMemcpyHostToDevice, streams_[1]);
  *pinned_ = 2;
  cudaFree(memory_[1]);
  cudaStreamSynchronize(streams_[1]);
  EXPECT_EQ(
      takeViolations(),
      (Violations{"cudaFree: missing wait: the memory is still in use",
                  "cudaStreamSynchronize: missing wait: the host changed the source of a queued copy"}));
}

TEST_F(FakeCuda, CatchesWhatAResetHasDestroyed) {
  cudaDeviceReset();
  cudaStreamSynchronize(streams_[0]);
  cudaStreamSynchronize(streams_[1]);
  cudaFree(memory_[1]);
  EXPECT_EQ(takeViolations(), (Violations{"cudaStreamSynchronize: the handle was destroyed by a reset",
                                          "cudaFree: foreign pointer"}));
}

TEST_F(FakeCuda, FailsEveryGpuOnceAFaultIsReported) {
  faultNextKernel(1);
  launch(streams_[1], memory_[1]);
  EXPECT_EQ(cudaStreamSynchronize(streams_[0]), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(streams_[1]), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaStreamSynchronize(streams_[0]), cudaErrorIllegalAddress);
}

TEST_F(FakeCuda, TimePassesAlongStreamsAndEvents) {
  constexpr double kernel = 8 + 1;
  cudaEvent_t written = nullptr;
  cudaEventCreateWithFlags(&written, 0);
  launch(streams_[1], memory_[1]);
  cudaEventRecord(written, streams_[1]);
  cudaSetDevice(0);
  launch(streams_[0], memory_[0]);
  EXPECT_EQ(hostSeconds(), 0);
  cudaStreamSynchronize(streams_[0]);
  EXPECT_EQ(hostSeconds(), kernel);

  cudaSetDevice(1);
  launch(streams_[1], memory_[1]);
  cudaEventRecord(written, streams_[1]);
  cudaSetDevice(0);
  cudaStreamWaitEvent(streams_[0], written, 0);
  cudaMemcpyAsync(pinned_, memory_[0], sizeof(int), cudaMemcpyDeviceToHost, streams_[0]);
  cudaStreamSynchronize(streams_[0]);
  EXPECT_EQ(hostSeconds(), 2 * kernel + 4);
  cudaEventDestroy(written);
}

TEST_F(FakeCuda, CopiesOverlapOnlyInOppositeDirections) {
  cudaDeviceEnablePeerAccess(0, 0);
  cudaStream_t second = nullptr;
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  const auto copyByte = [&](int byte, int to, cudaStream_t stream) {
    cudaSetDevice(to);
    cudaMemcpyPeerAsync(static_cast<char*>(memory_[to]) + byte, to,
                        static_cast<char*>(memory_[1 - to]) + byte, 1 - to, 1, stream);
    return takeOperations().at(0).end;
  };
  EXPECT_EQ(copyByte(0, 1, streams_[1]), 0.5);
  EXPECT_EQ(copyByte(1, 0, streams_[0]), 0.5);
  EXPECT_EQ(copyByte(2, 1, second), 1);
  EXPECT_EQ(takeViolations(), Violations{});
}

TEST_F(FakeCuda, FailsTheNthCall) {
  failCall("cudaLaunchKernelExC", 2, cudaErrorLaunchOutOfResources);
  EXPECT_EQ(launch(streams_[1], memory_[1]), cudaSuccess);
  EXPECT_EQ(launch(streams_[1], memory_[1]), cudaErrorLaunchOutOfResources);
  EXPECT_EQ(launch(streams_[1], memory_[1]), cudaSuccess);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchOutOfResources);
}

}  // namespace
}  // namespace skel::test::fake_cuda
