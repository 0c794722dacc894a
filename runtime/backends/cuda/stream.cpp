#include "backends/cuda/stream.hpp"

#include "team.hpp"

namespace skel::detail {

void failCuda(cudaError_t status, int gpu, const char* doing) {
  // Or the user's next cudaGetLastError would report it again.
  cudaGetLastError();
  throw Error("gpu:" + std::to_string(gpu) + " failed while " + doing + ": " + cudaGetErrorString(status));
}

CurrentGpu::CurrentGpu(int gpu) {
  int previous = none;
  checkCuda(cudaGetDevice(&previous), gpu, "being selected");
  if (previous == gpu) return;
  checkCuda(cudaSetDevice(gpu), gpu, "being selected");
  if (!onTeamThread()) restored_ = previous;
}

CurrentGpu::~CurrentGpu() {
  if (restored_ != none) cudaSetDevice(restored_);
}

Stream::Stream(int gpu) : gpu_(gpu) {
  const CurrentGpu current(gpu);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "starting");
  stream_.reset(stream);
  progress_ = makeEvent();
}

Event Stream::makeEvent(unsigned flags) const {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

PinnedBytes Stream::pin(std::size_t bytes) const {
  void* memory = nullptr;
  const cudaError_t status = cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory("the host, page-locked for gpu:" + std::to_string(gpu_), bytes);
  }
  check(status, "pinning host memory");
  return PinnedBytes(static_cast<std::byte*>(memory));
}

void Stream::copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) const {
  check(cudaMemcpyAsync(target, source, bytes, kind, get()), "copying");
}

void Stream::setBytes(void* target, std::byte value, std::size_t bytes) const {
  check(cudaMemsetAsync(target, static_cast<int>(value), bytes, get()), "filling memory");
}

void Stream::record(const Event& event) const {
  check(cudaEventRecord(event.get(), get()), "recording an event");
}

void Stream::follow(const Stream& other) const {
  {
    const CurrentGpu current(other.gpu_);
    other.record(other.progress_);
  }
  check(cudaStreamWaitEvent(get(), other.progress_.get(), 0), "waiting for another device");
}

void Stream::synchronize() const { check(cudaStreamSynchronize(get()), "finishing its work"); }

}  // namespace skel::detail
