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
    reset();
    cudaHostAlloc(reinterpret_cast<void**>(&pinned), sizeof(int), 0);
    *pinned = 0;
    for (const int gpu : {0, 1}) {
      cudaSetDevice(gpu);
      cudaStreamCreateWithFlags(&streams[gpu], cudaStreamNonBlocking);
      cudaMalloc(&memory[gpu], sizeof(int));
    }
  }

  static cudaError_t launch(cudaStream_t stream, void* target) {
    cudaLaunchConfig_t config{};
    config.stream = stream;
    void* parameter = static_cast<void*>(&target);
    return cudaLaunchKernelExC(&config, &storeOne, &parameter);
  }

  cudaStream_t streams[2]{};
  void* memory[2]{};
  int* pinned = nullptr;
};

TEST_F(FakeCuda, DefersWorkUntilTheHostWaits) {
  launch(streams[1], memory[1]);
  cudaMemcpyAsync(pinned, memory[1], sizeof(int), cudaMemcpyDeviceToHost, streams[1]);
  cudaStreamSynchronize(streams[0]);
  EXPECT_EQ(*pinned, 0);
  cudaStreamSynchronize(streams[1]);
  EXPECT_EQ(*pinned, 1);
  EXPECT_EQ(takeViolations(), Violations{});
}

TEST_F(FakeCuda, CatchesAWrongCurrentDevice) {
  EXPECT_NE(launch(streams[0], memory[0]), cudaSuccess);
  EXPECT_EQ(takeViolations(), Violations{"cudaLaunchKernelExC: wrong current device"});
}

TEST_F(FakeCuda, CatchesForeignPointers) {
  int pageable = 0;
  launch(streams[1], memory[0]);
  cudaMemcpyAsync(memory[1], &pageable, sizeof(int), cudaMemcpyHostToDevice, streams[1]);
  cudaMemsetAsync(memory[1], 0, sizeof(int) + 1, streams[1]);
  EXPECT_EQ(takeViolations(),
            (Violations{"cudaLaunchKernelExC: foreign pointer", "cudaMemcpyAsync: foreign pointer",
                        "cudaMemsetAsync: foreign pointer"}));
}

TEST_F(FakeCuda, CatchesAMissingWaitBetweenStreams) {
  cudaEvent_t written = nullptr;
  cudaEventCreateWithFlags(&written, 0);
  launch(streams[1], memory[1]);
  cudaEventRecord(written, streams[1]);
  cudaSetDevice(0);
  const auto copy = [&] { cudaMemcpyPeerAsync(memory[0], 0, memory[1], 1, sizeof(int), streams[0]); };
  copy();
  EXPECT_EQ(takeViolations(),
            Violations{"cudaMemcpyPeerAsync: missing wait: another stream uses the same bytes"});
  cudaStreamWaitEvent(streams[0], written, 0);
  copy();
  EXPECT_EQ(takeViolations(), Violations{});
  cudaEventDestroy(written);
}

TEST_F(FakeCuda, CatchesAMissingWaitOnTheHost) {
  cudaMemcpyAsync(memory[1], pinned, sizeof(int), cudaMemcpyHostToDevice, streams[1]);
  *pinned = 2;
  cudaFree(memory[1]);
  cudaStreamSynchronize(streams[1]);
  EXPECT_EQ(
      takeViolations(),
      (Violations{"cudaFree: missing wait: the memory is still in use",
                  "cudaStreamSynchronize: missing wait: the host changed the source of a queued copy"}));
}

TEST_F(FakeCuda, FailsTheNthCall) {
  failCall("cudaLaunchKernelExC", 2, cudaErrorLaunchOutOfResources);
  EXPECT_EQ(launch(streams[1], memory[1]), cudaSuccess);
  EXPECT_EQ(launch(streams[1], memory[1]), cudaErrorLaunchOutOfResources);
  EXPECT_EQ(launch(streams[1], memory[1]), cudaSuccess);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchOutOfResources);
}

}  // namespace
}  // namespace skel::test::fake_cuda
