#include "language.hpp"
#include "peers.cuh"

namespace bench::peers {
namespace {

struct Price {
  float rate = 0.05F;
  __device__ float operator()(float x) const { return optionPrice(x, rate); }
};

struct Collatz {
  int limit = 200;
  __device__ float operator()(float x) const { return collatzSteps(x, limit); }
};

template <class F> Digest cubWith(Timer& timer, std::size_t count) {
  auto x = randomVector<float>(count);
  thrust::device_vector<float> out(count);
  timer.measure([&] {
    check(cub::DeviceTransform::Transform(raw(x), raw(out), static_cast<std::int64_t>(count), F{}, stream()));
    finish();
  });
  return digestOf(out);
}

const Peer peers[] = {
    {"lambda, an option price", "CUB with a functor", cubWith<Price>},
    {"lambda, a Collatz loop", "CUB with a functor", cubWith<Collatz>},
};

}  // namespace
}  // namespace bench::peers
