// A card's primary context, which the user's own CUDA code shares: how it is made current, what its errors
// mean, and whether it is lost.
#pragma once

#include "backend.hpp"
#include "backends/cuda/driver.hpp"

#include <cuda_runtime_api.h>

#include <atomic>
#include <mutex>
#include <new>

namespace skel::detail {

/// Any thread may use it.
class GpuContext {
 public:
  /// The context lasts as long as the process, like those that the CUDA runtime starts.
  explicit GpuContext(int ordinal);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] std::string name() const { return "gpu:" + std::to_string(ordinal_); }

  /// Throws a skel::Error that names the GPU, what was being done, CUDA's reason and any remedy.
  void check(cudaError_t status, const char* doing) {
    if (status != cudaSuccess) fail(status, doing);
  }

  [[nodiscard]] bool isLost() const { return isLost_.load(std::memory_order_acquire); }
  /// Throws what every later use will throw. The first cause stands.
  [[noreturn]] void lose(const std::string& cause);

 private:
  friend class CurrentGpu;

  [[noreturn]] void fail(cudaError_t status, const char* doing);
  void checkDriver(CUresult status, const char* doing);
  [[nodiscard]] std::string remedyFor(cudaError_t status) const;

  int ordinal_;
  Driver driver_ = Driver::load();
  CUcontext handle_ = nullptr;

  std::mutex losing_;
  std::atomic<bool> isLost_{false};
  /// Constant once `isLost_` is set.
  std::string lossReport_;
};

/// Makes a GPU current. A user's thread gets its own context back afterwards; the runtime's threads keep it.
///
/// cudaSetDevice cannot do this. A thread with no context reports device 0, and going back to that would
/// start a context there, which takes hundreds of megabytes of a card that may be another job's.
class CurrentGpu {
 public:
  /// Throws if the GPU is lost.
  explicit CurrentGpu(GpuContext& gpu);
  /// For freeing things, which a lost GPU must not prevent.
  CurrentGpu(GpuContext& gpu, std::nothrow_t /*unused*/) noexcept : gpu_(gpu) { enter(); }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu();

 private:
  CUresult enter() noexcept;

  GpuContext& gpu_;
  CUcontext previous_ = nullptr;
  bool restores_ = false;
};

}  // namespace skel::detail
