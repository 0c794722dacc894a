// A stand-in for the CUDA runtime with several GPUs, linked in place of cudart.
//
// Queued work runs as late as CUDA allows: only when the host waits for it. Misuse that a real GPU would
// often forgive is recorded as a violation: a wrong current device, a pointer that is not the device's, a
// handle that cudaDeviceReset has destroyed, and two accesses to the same bytes with no wait between them. A
// simulated clock gives the time that the streams and events allow.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace skel::test::fake_cuda {

/// In seconds, and bytes a second. By default every kernel takes 2 ms, and nothing else takes any time.
struct Speeds {
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  /// What a kernel takes besides moving the bytes that it touches.
  double launchLatency = 2e-3;
  /// The same for a copy or a fill.
  double copyLatency = 0;
  /// What the host takes to queue a kernel, a copy or a fill.
  double hostSecondsPerLaunch = 0;
  /// What the host takes to queue an event, or a wait for one.
  double hostSecondsPerEvent = 0;
  double memoryBandwidth = unlimited;
  /// Between peers, in each direction.
  double linkBandwidth = unlimited;
  /// Between a card and the host, in each direction.
  double busBandwidth = unlimited;
};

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
  /// The GPU that direct copies never reach, though its peers are said to work, if any.
  int gpuBehindIommu = -1;
  Speeds speeds{};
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

/// Queued work, with its simulated times in seconds.
struct Operation {
  enum class Kind : unsigned char { kernel, local, withHost, betweenCards };

  Kind kind = Kind::kernel;
  double start = 0;
  double end = 0;
};

/// The host's simulated time, which passes while it queues work or waits for it.
[[nodiscard]] double hostSeconds();
/// Returns the operations queued so far, and forgets them.
std::vector<Operation> takeOperations();

/// Returns the violations so far, and forgets them.
std::vector<std::string> takeViolations();
/// Returns the names of the functions called so far, and forgets them.
std::vector<std::string> takeCalls();

/// Makes one call fail with no effect: the `nth` from now, counted from 1, of `function`. That is one of
/// CUDA's, or pthread_create.
void failCall(const std::string& function, std::size_t nth, cudaError_t error);
[[nodiscard]] bool failureIsPending();
/// The next kernel to run on the GPU does nothing, and the GPU is lost. The others go on until a call has
/// reported that, and then fail too.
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
