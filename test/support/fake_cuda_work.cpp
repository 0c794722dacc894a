// The fake CUDA runtime's memory, copies and kernels.
#include "fake_cuda_calls.hpp"

#include <cstring>

namespace skel::test::fake_cuda {
namespace {

constexpr int defaultSharedLimit = 48 << 10;

cudaError_t copy(Stream& stream, void* target, int targetOwner, const void* source, int sourceOwner,
                 std::size_t bytes) {
  const Touch written{target, bytes, true};
  const Touch read{source, bytes, false};
  if (model->ownerOf(written) != targetOwner || model->ownerOf(read) != sourceOwner) {
    return model->violate("foreign pointer");
  }
  const bool arrives =
      targetOwner != model->hardware.gpuBehindIommu || !model->areLinked(targetOwner, sourceOwner);
  const auto* const first = static_cast<const char*>(source);
  std::string asQueued(first, sourceOwner == Allocation::pinned ? bytes : 0);
  model->enqueue(stream, {written, read}, [=, asQueued = std::move(asQueued)] {
    if (std::memcmp(asQueued.data(), source, asQueued.size()) != 0) {
      model->violate("missing wait: the host changed the source of a queued copy");
    }
    if (arrives) std::memcpy(target, source, bytes);
  });
  model->timeCopy(stream, targetOwner, sourceOwner, bytes);
  return cudaSuccess;
}

cudaError_t copyPageable(Stream& stream, void* target, const void* source, std::size_t bytes) {
  const Touch written{target, bytes, true};
  const Touch onDevice = model->ownerOf(written) == stream.gpu ? written : Touch{source, bytes, false};
  if (model->ownerOf(onDevice) != stream.gpu) return model->violate("foreign pointer");
  model->enqueue(stream, {onDevice}, [=] { std::memcpy(target, source, bytes); });
  model->timeCopy(stream, onDevice.writes ? stream.gpu : Allocation::pinned,
                  onDevice.writes ? Allocation::pinned : stream.gpu, bytes);
  return cudaSuccess;
}

int& sharedLimitOf(const void* kernel) {
  return model->gpus[current].sharedLimits.try_emplace(kernel, defaultSharedLimit).first->second;
}

cudaError_t loadKernel() {
  return current == model->hardware.gpuWithoutCode ? cudaErrorNoKernelImageForDevice
                                                   : model->healthOf(current);
}

cudaError_t launch(Stream& stream, const cudaLaunchConfig_t& config, const Kernel& kernel,
                   const void* parameter) {
  if (const cudaError_t status = loadKernel(); status != cudaSuccess) return status;
  if (config.dynamicSmemBytes > static_cast<std::size_t>(sharedLimitOf(&kernel))) {
    return model->violate("too much shared memory");
  }
  const bool early =
      config.numAttrs == 1 && config.attrs->id == cudaLaunchAttributeProgrammaticStreamSerialization;
  if (early && model->hardware.computeMajor < 9)
    return model->violate("this GPU cannot start a kernel early");
  const std::vector<Touch> touches = kernel.touches(parameter);
  std::size_t bytes = 0;
  for (const Touch& touch : touches) {
    bytes += touch.bytes;
    const int owner = model->ownerOf(touch);
    if (owner != stream.gpu && owner != Allocation::pinned) return model->violate("foreign pointer");
  }
  Gpu& gpu = model->gpus[stream.gpu];
  stream.position.time = model->timeline.kernel(stream.position.time, stream.gpu, bytes);
  gpu.usage.earlyLaunches += early ? 1 : 0;
  const auto* const first = static_cast<const std::byte*>(parameter);
  model->enqueue(stream, touches, [&kernel, &gpu, copy = std::vector(first, first + kernel.parameterSize)] {
    if (std::exchange(gpu.faultsNextKernel, false)) gpu.lost = true;
    if (!gpu.lost) kernel.run(copy.data());
  });
  return cudaSuccess;
}

}  // namespace
}  // namespace skel::test::fake_cuda

using namespace skel::test::fake_cuda;

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return call(__func__, [&] {
    if (const cudaError_t health = model->healthOf(current); health != cudaSuccess) return health;
    if (bytes > model->hardware.bytesPerGpu - model->gpus[current].usage.bytes)
      return cudaErrorMemoryAllocation;
    return answer(address, model->allocate(current, false, bytes));
  });
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] { return answer(address, model->allocate(current, true, bytes)); });
}

cudaError_t cudaHostGetDevicePointer(void** onDevice, void* onHost, unsigned /*flags*/) {
  return call(__func__, [&] {
    const bool pinned = model->ownerOf({onHost, 1}) == Allocation::pinned;
    return pinned ? answer(onDevice, onHost) : model->violate("foreign pointer");
  });
}

cudaError_t cudaFree(void* address) {
  return call(__func__, [&] { return model->free(address, false); });
}

cudaError_t cudaFreeHost(void* address) {
  return call(__func__, [&] { return model->free(address, true); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    if (kind == cudaMemcpyDefault) return copyPageable(stream, target, source, bytes);
    return copy(stream, target, kind == cudaMemcpyDeviceToHost ? Allocation::pinned : stream.gpu, source,
                kind == cudaMemcpyHostToDevice ? Allocation::pinned : stream.gpu, bytes);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* target, int targetGpu, const void* source, int sourceGpu,
                                std::size_t bytes, cudaStream_t handle) {
  return queueing(__func__, handle,
                  [&](Stream& stream) { return copy(stream, target, targetGpu, source, sourceGpu, bytes); });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    const Touch written{target, bytes, true};
    if (model->ownerOf(written) != stream.gpu) return model->violate("foreign pointer");
    model->enqueue(stream, {written}, [=] { std::memset(target, value, bytes); });
    stream.position.time = model->timeline.fill(stream.position.time, stream.gpu, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call(__func__, [&] {
    attributes->maxDynamicSharedSizeBytes = sharedLimitOf(kernel);
    return loadKernel();
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return call(__func__, [&] {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return model->violate("unknown attribute");
    return answer(&sharedLimitOf(kernel), value);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** parameters) {
  return queueing(__func__, config->stream, [&](Stream& stream) {
    return launch(stream, *config, *static_cast<const Kernel*>(kernel), *parameters);
  });
}
