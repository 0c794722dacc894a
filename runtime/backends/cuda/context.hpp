// A card's primary context, which the user's own CUDA code shares: how it is made current, what its errors
// mean, and whether it is lost.
#pragma once

#include "backends/cuda/driver.hpp"
#include "device/backend.hpp"

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <new>

namespace skel::detail {

/// Why no GPU can be used any more. After a fault CUDA calls the whole process inconsistent, so all cards
/// share one. Any thread may use it.
class GpuLoss {
 public:
  [[nodiscard]] bool hasHappened() const { return hasHappened_.load(std::memory_order_acquire); }
  /// The first report stands.
  void note(const std::string& report);
  void throwIfHappened() const {
    if (hasHappened()) throw Error(report_);
  }

 private:
  std::mutex noting_;
  std::atomic<bool> hasHappened_{false};
  /// Constant once `hasHappened_` is set.
  std::string report_;
};

/// Any thread may use it.
class GpuContext {
 public:
  /// Like those that the CUDA runtime starts, the context lasts until the process ends or resets the card.
  GpuContext(int ordinal, std::shared_ptr<GpuLoss> loss);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] std::string name() const { return "gpu:" + std::to_string(ordinal_); }

  /// Throws a skel::Error that names the GPU, what was being done, CUDA's reason and any remedy.
  void check(cudaError_t status, const char* doing) {
    if (status != cudaSuccess) fail(status, doing);
  }

  [[nodiscard]] bool isLost() const { return loss_->hasHappened(); }
  /// Whether cudaDeviceReset has freed all that was made in the context. CUDA crashes on such a handle.
  [[nodiscard]] bool isDestroyed() const noexcept { return checkAlive() != CUDA_SUCCESS; }

 private:
  friend class CurrentGpu;

  [[noreturn]] void fail(cudaError_t status, const char* doing);
  /// Succeeds if the handle still stands for the very context that this started with.
  [[nodiscard]] CUresult checkAlive() const noexcept;
  void checkDriver(CUresult status, const char* doing);
  [[nodiscard]] std::string remedyFor(cudaError_t status) const;

  int ordinal_;
  Driver driver_ = Driver::load();
  CUcontext handle_ = nullptr;
  /// The context that replaces this one after a reset has the same handle, but another id.
  unsigned long long id_ = 0;
  std::shared_ptr<GpuLoss> loss_;
};

/// Makes a GPU current. A user's thread gets its own context back afterwards; the runtime's threads keep it.
///
/// cudaSetDevice cannot do this. A thread with no context reports device 0, and going back to that would
/// start a context there, which takes hundreds of megabytes of a card that may be another program's.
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
