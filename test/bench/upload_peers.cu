// The peer of the rows whose input is a std::vector: its upload alone. cudaMemcpy would stage it on one
// thread, which cannot keep the bus busy, so several threads do, as in the product.
#include "peers.cuh"

#include <thrust/transform_reduce.h>

#include <array>
#include <future>

namespace bench::peers {
namespace {

/// One thread's share of an upload. It fills one pinned buffer while the GPU empties the other.
class Lane {
 public:
  static constexpr std::size_t pieceCount = std::size_t{1} << 19U;

  Lane() {
    for (cudaStream_t& each : streams_) check(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { std::ranges::for_each(streams_, cudaStreamDestroy); }

  /// Takes pieces from `next` until there are none.
  void upload(const std::vector<float>& source, float* target, std::atomic<std::size_t>& next) {
    for (std::size_t turn = 0, first = 0; (first = next.fetch_add(pieceCount)) < source.size(); turn ^= 1U) {
      const std::size_t bytes = std::min(pieceCount, source.size() - first) * sizeof(float);
      float* const buffer = (*buffers_)[turn].data();
      check(cudaStreamSynchronize(streams_[turn]));
      std::memcpy(buffer, &source[first], bytes);
      check(cudaMemcpyAsync(target + first, buffer, bytes, cudaMemcpyHostToDevice, streams_[turn]));
    }
    for (const cudaStream_t each : streams_) check(cudaStreamSynchronize(each));
  }

 private:
  using Buffers = std::array<std::array<float, pieceCount>, 2>;
  std::shared_ptr<Buffers> buffers_ = pinned<Buffers>();
  std::array<cudaStream_t, 2> streams_{};
};

template <int Power> struct Raised {
  __host__ __device__ double operator()(double x) const { return Power == 1 ? x : x * x; }
};

/// The sum of the uploaded elements to `Power` checks the copy, and is not timed.
template <int Power> Digest stagedUpload(Timer& timer, std::size_t count) {
  auto copy = randomVector<float>(count);
  std::vector<float> x(count);
  check(cudaMemcpy(x.data(), raw(copy), count * sizeof(float), cudaMemcpyDeviceToHost));
  clear(copy);
  finish();
  // A streamed call has two queues of eight threads.
  std::vector<Lane> lanes(std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  timer.measure([&] {
    std::atomic<std::size_t> next{0};
    std::vector<std::future<void>> uploads;
    for (Lane& lane : lanes)
      uploads.push_back(std::async(std::launch::async, [&] { lane.upload(x, raw(copy), next); }));
    for (std::future<void>& upload : uploads) upload.get();
  });
  return {thrust::transform_reduce(copy.begin(), copy.end(), Raised<Power>{}, 0.0, cuda::std::plus<>{})};
}

const Peer all[] = {
    {"reduce of a 1 GiB std::vector", "a staged upload", stagedUpload<1>},
    {"4 GiB under a limit of 512 MiB", "a staged upload", stagedUpload<2>},
    {"4 GiB with 512 MiB of the card free", "a staged upload", stagedUpload<2>},
};

}  // namespace
}  // namespace bench::peers
