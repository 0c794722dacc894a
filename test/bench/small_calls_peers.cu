#include "peers.cuh"

namespace bench::peers {
namespace {

constexpr int chainLength = 1000;

__global__ void addOne(const float* in, float* out, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) out[index] = in[index] + 1;
}

/// Records the launches once, as a function that replays them.
std::function<void()> asGraph(const std::function<void()>& launch) {
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
  launch();
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream(), &graph));
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, graph));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> replay(made, cudaGraphExecDestroy);
  return [replay] { check(cudaGraphLaunch(replay.get(), stream())); };
}

template <bool IsGraph> Digest chain(Timer& timer, std::size_t count) {
  constexpr unsigned threads = 256;
  const auto elements = static_cast<unsigned>(count);
  auto x = randomVector<float>(count);
  thrust::device_vector<float> y(count);
  std::function<void()> launch = [&] {
    for (int k = 0; k < chainLength; ++k)
      addOne<<<(elements + threads - 1) / threads, threads, 0, stream()>>>(raw(k == 0 ? x : y), raw(y),
                                                                           elements);
  };
  if (IsGraph) launch = asGraph(launch);
  timer.measure([&] {
    launch();
    finish();
  });
  return digestOf(y);
}

const Peer all[] = {
    {"1000 small maps", "bare launches", chain<false>},
    {"1000 small maps, against a graph", "a CUDA graph", chain<true>},
};

}  // namespace
}  // namespace bench::peers
