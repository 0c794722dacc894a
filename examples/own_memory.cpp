// Skeletons work on memory from cudaMalloc where it is, and hand it back with no copy.
#include <cuda_runtime_api.h>
#include <skel/skel.hpp>

#include <functional>
#include <iostream>
#include <span>

int main() {
  const std::size_t n = 1'000'000;
  void* memory = nullptr;
  if (skel::devices().front().name != "gpu:0" || cudaMalloc(&memory, n * sizeof(int)) != cudaSuccess) {
    std::cerr << "own_memory: the first device must be gpu:0, with room for " << n << " numbers\n";
    return 77;
  }
  const std::span numbers(static_cast<int*>(memory), n);

  // Our own work must have finished before a skeleton starts.
  cudaMemset(memory, 0, numbers.size_bytes());
  cudaDeviceSynchronize();

  const auto onGpu = skel::fromDevice(numbers);
  skel::forEach([](int& x, std::size_t i) { x += static_cast<int>(i % 3); }, onGpu, skel::indices(n));
  skel::scan(std::plus<>{}, onGpu, skel::into(onGpu));

  // The skeletons' work has finished too, so CUDA may use the memory at once.
  int last = 0;
  cudaMemcpy(&last, &numbers.back(), sizeof last, cudaMemcpyDeviceToHost);
  cudaFree(memory);
  const skel::Stats moved = skel::stats();
  std::cout << "total: " << last << '\n';
  std::cout << "bytes copied by skel: " << moved.bytesToDevice + moved.bytesToHost + moved.bytesBetweenDevices
            << '\n';
}
