// Turns what the kernel headers ask of a GPU into calls of CUDA.
#pragma once

#include <skel/detail/contract/step.hpp>

#include <cuda_runtime_api.h>

namespace skel::detail {

template <class Attribute> GpuLimits limitsOf(Attribute attribute) {
  return {.multiprocessors = attribute(cudaDevAttrMultiProcessorCount),
          .threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
          .sharedBytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          .sharedBytesOfBlock = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

/// `canStartEarly` says whether the GPU allows Launch::startsEarly.
inline cudaError_t launchOnStream(const GpuQueue::Launch& launch, cudaStream_t stream, bool canStartEarly) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(launch.blocks);
  config.blockDim = dim3(launch.threads);
  config.dynamicSmemBytes = launch.sharedBytes;
  config.stream = stream;
  config.attrs = &early;
  config.numAttrs = launch.startsEarly && canStartEarly ? 1 : 0;
  void* parameter = launch.parameter;
  return cudaLaunchKernelExC(&config, launch.kernel, &parameter);
}

}  // namespace skel::detail
