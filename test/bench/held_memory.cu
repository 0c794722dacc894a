#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>

namespace bench {

std::shared_ptr<void> holdAllBut(std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  void* memory = nullptr;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess || free < bytes ||
      cudaMalloc(&memory, free - bytes) != cudaSuccess)
    throw std::runtime_error("cannot take the GPU's free memory");
  return {memory, cudaFree};
}

}  // namespace bench
