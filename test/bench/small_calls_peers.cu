#include "peers.cuh"

namespace bench::peers {
namespace {

constexpr int chainLength = 1000;

__global__ void addOne(const float* in, float* out, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) out[index] = in[index] + 1;
}

Digest bareLaunches(Timer& timer, std::size_t count) {
  constexpr unsigned threads = 256;
  const auto elements = static_cast<unsigned>(count);
  auto x = randomVector<float>(count);
  thrust::device_vector<float> y(count);
  finish();
  // The default stream is slower, as it orders each launch with other streams.
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  timer.measure([&] {
    for (int k = 0; k < chainLength; ++k)
      addOne<<<(elements + threads - 1) / threads, threads, 0, stream>>>(raw(k == 0 ? x : y), raw(y),
                                                                         elements);
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));
  });
  check(cudaStreamDestroy(stream));
  return digestOf(y);
}

const Peer peer{"1000 small maps", "bare launches", bareLaunches};

}  // namespace
}  // namespace bench::peers
