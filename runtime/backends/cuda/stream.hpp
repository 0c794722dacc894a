// Owners of CUDA's handles, and the rule for the current device. Only this folder calls CUDA.
#pragma once

#include "backend.hpp"

#include <cuda_runtime_api.h>

#include <memory>

namespace skel::detail {

/// Throws a skel::Error that names the GPU, what was being done and CUDA's reason.
[[noreturn]] void failCuda(cudaError_t status, int gpu, const char* doing);

inline void checkCuda(cudaError_t status, int gpu, const char* doing) {
  if (status != cudaSuccess) failCuda(status, gpu, doing);
}

/// Makes a GPU current. A user's thread gets its own back afterwards; the runtime's threads keep it.
class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu);
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu();

 private:
  static constexpr int none = -1;
  int restored_ = none;
};

template <auto Destroy> struct CudaDeleter {
  template <class Handle> void operator()(Handle* handle) const noexcept { Destroy(handle); }
};
using Event = std::unique_ptr<CUevent_st, CudaDeleter<cudaEventDestroy>>;
/// Page-locked host memory that the GPU can address.
using PinnedBytes = std::unique_ptr<std::byte, CudaDeleter<cudaFreeHost>>;

/// A queue that never waits for the user's streams. Every member but the constructor needs its GPU current.
class Stream {
 public:
  explicit Stream(int gpu);

  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }
  void check(cudaError_t status, const char* doing) const { checkCuda(status, gpu_, doing); }

  [[nodiscard]] Event makeEvent(unsigned flags = cudaEventDisableTiming) const;
  /// Throws OutOfMemory.
  [[nodiscard]] PinnedBytes pin(std::size_t bytes) const;

  void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) const;
  void setBytes(void* target, std::byte value, std::size_t bytes) const;
  void record(const Event& event) const;
  /// Makes later work wait for what `other` has queued so far. The host does not wait.
  void follow(const Stream& other) const;
  void synchronize() const;

 private:
  int gpu_;
  std::unique_ptr<CUstream_st, CudaDeleter<cudaStreamDestroy>> stream_;
  Event progress_;
};

}  // namespace skel::detail
