// A stand-in for the CUDA runtime with several GPUs, linked in place of cudart.
//
// Queued work runs as late as CUDA allows: only when the host waits for it. Misuse that a real GPU would
// often forgive is recorded as a violation: a wrong current device, a pointer that is not the device's, and
// two accesses to the same bytes with no wait between them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>
#include <vector>

namespace skel::test::fake_cuda {

struct Hardware {
  int gpus = 4;
  std::size_t bytesPerGpu = std::size_t{1} << 30;
  bool allowsPeers = true;
  int computeMajor = 9;
  /// Zero for no driver.
  int driverVersion = CUDART_VERSION;
  /// The GPU that no kernel was compiled for, if any.
  int gpuWithoutCode = -1;
  int runtimeVersion = CUDART_VERSION;
};

/// Forgets everything, and leaves the calling thread with no context.
void reset(const Hardware& hardware = {});

struct Touch {
  const void* address = nullptr;
  std::size_t bytes = 0;
  bool writes = false;
};

/// Its address is what cudaLaunchKernelExC takes as a kernel.
struct Kernel {
  std::size_t parameterSize = 0;
  std::vector<Touch> (*touches)(const void* parameter) = nullptr;
  void (*run)(const void* parameter) = nullptr;
};

/// How long every kernel takes, by the events around it. Nothing else takes any time.
constexpr float kernelMilliseconds = 2;

/// Returns the violations so far, and forgets them.
std::vector<std::string> takeViolations();
/// Returns the names of the functions called so far, and forgets them.
std::vector<std::string> takeCalls();

/// Makes one call fail with no effect: the `nth` from now, counted from 1, of `function`. That is one of
/// CUDA's, or pthread_create.
void failCall(const std::string& function, std::size_t nth, cudaError_t error);
[[nodiscard]] bool failureIsPending();
/// The next kernel to run on the GPU does nothing, and the GPU is lost.
void faultNextKernel(int gpu);

struct Usage {
  std::size_t bytes = 0;
  std::size_t queuedOperations = 0;
  std::size_t earlyLaunches = 0;
  std::size_t stackLimit = 0;
  bool hasContext = false;
};
[[nodiscard]] Usage usage(int gpu);
/// Allocations, streams and events that have not been freed.
[[nodiscard]] std::size_t liveObjects();
/// Whether the calling thread is in a CUDA function, so that its allocations are the fake's own.
[[nodiscard]] bool isInCall();

}  // namespace skel::test::fake_cuda
