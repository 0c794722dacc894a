// The same calls one after another, with their intermediates allocated beforehand, and fused by hand.
#include "fusion.hpp"
#include "peers.cuh"

namespace bench::peers {
namespace {

using Floats = thrust::device_vector<float>;

struct Sums {
  float x, y, xy, xx, yy;
  __host__ __device__ Sums operator+(const Sums& other) const {
    return {x + other.x, y + other.y, xy + other.xy, xx + other.xx, yy + other.yy};
  }
};

Digest listed(const Sums& sums) { return {sums.x, sums.y, sums.xy, sums.xx, sums.yy}; }

struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

Digest pearsonInCub(Timer& timer, std::size_t count) {
  Floats x = randomVector<float>(count);
  Floats y = randomVector<float>(count, 1);
  const std::shared_ptr<Sums> sums = pinned<Sums>();
  const auto squares = [](Floats& v) { return thrust::make_transform_iterator(raw(v), Square{}); };
  const std::function<void()> calls[] = {
      cubSum(raw(x), count, &sums->x), cubSum(raw(y), count, &sums->y),
      cubSum(zipped(cuda::std::multiplies<float>{}, raw(x), raw(y)), count, &sums->xy),
      cubSum(squares(x), count, &sums->xx), cubSum(squares(y), count, &sums->yy)};
  measurePolling(timer, *sums, [&] {
    for (const auto& call : calls) call();
  });
  return listed(*sums);
}

/// The data is positive, so a sum of magnitudes is its sum.
Digest pearsonInBlas(Timer& timer, std::size_t count) {
  Floats x = randomVector<float>(count);
  Floats y = randomVector<float>(count, 1);
  Floats sums(5);
  const Blas blas;
  check(cublasSetPointerMode(blas.handle, CUBLAS_POINTER_MODE_DEVICE));
  const int n = static_cast<int>(count);
  timer.measure([&] {
    check(cublasSasum(blas.handle, n, raw(x), 1, raw(sums)));
    check(cublasSasum(blas.handle, n, raw(y), 1, raw(sums) + 1));
    check(cublasSdot(blas.handle, n, raw(x), 1, raw(y), 1, raw(sums) + 2));
    check(cublasSdot(blas.handle, n, raw(x), 1, raw(x), 1, raw(sums) + 3));
    check(cublasSdot(blas.handle, n, raw(y), 1, raw(y), 1, raw(sums) + 4));
    finish();
  });
  return {sums.begin(), sums.end()};
}

struct SumsOf {
  __host__ __device__ Sums operator()(float x, float y) const { return {x, y, x * y, x * x, y * y}; }
};

Digest pearsonByHand(Timer& timer, std::size_t count) {
  Floats x = randomVector<float>(count);
  Floats y = randomVector<float>(count, 1);
  const std::shared_ptr<Sums> sums = pinned<Sums>();
  measurePolling(timer, *sums, cubSum(zipped(SumsOf{}, raw(x), raw(y)), count, sums.get()));
  return listed(*sums);
}

template <auto Function> struct Calls {
  template <class... T> __device__ float operator()(T... arguments) const { return Function(arguments...); }
};

__device__ float wholePrice(float spot, float strike, float years) {
  const float first = firstDistance(spot, strike, years);
  return callPrice(spot, strike, years, normalBelow(first), normalBelow(secondDistance(first, years)));
}

__device__ float product(float x, float y) { return x * y; }

template <auto Function, class... Inputs> void transform(Floats& out, Inputs&... inputs) {
  check(cub::DeviceTransform::Transform(cuda::std::tuple{raw(inputs)...}, raw(out),
                                        static_cast<std::int64_t>(out.size()), Calls<Function>{}, stream()));
}

Digest dotInTwoSteps(Timer& timer, std::size_t count) {
  Floats x = randomVector<float>(count);
  Floats y = randomVector<float>(count, 1);
  Floats products(count);
  const std::shared_ptr<float> sum = pinned<float>();
  const auto addUp = cubSum(raw(products), count, sum.get());
  measurePolling(timer, *sum, [&] {
    transform<product>(products, x, y);
    addUp();
  });
  return {*sum};
}

template <bool IsFused> Digest blackScholes(Timer& timer, std::size_t count) {
  Floats spot = randomVector<float>(count);
  Floats strike = randomVector<float>(count, 1);
  Floats years = randomVector<float>(count, 2);
  Floats prices(count);
  std::vector<Floats> steps(IsFused ? 0 : 4, prices);
  timer.measure([&] {
    if constexpr (IsFused) {
      transform<wholePrice>(prices, spot, strike, years);
    } else {
      transform<firstDistance>(steps[0], spot, strike, years);
      transform<secondDistance>(steps[1], steps[0], years);
      transform<normalBelow>(steps[2], steps[0]);
      transform<normalBelow>(steps[3], steps[1]);
      transform<callPrice>(prices, spot, strike, years, steps[2], steps[3]);
    }
    finish();
  });
  return digestOf(prices);
}

const Peer all[] = {
    {"Pearson as five reductions", "five CUB calls", pearsonInCub},
    {"Pearson as five reductions", "five cuBLAS calls", pearsonInBlas},
    {"Pearson, against one pass", "CUB fused by hand", pearsonByHand},
    {"reduce of a zipWith", "two CUB calls", dotInTwoSteps},
    {"Black-Scholes as five maps", "five CUB calls", blackScholes<false>},
    {"Black-Scholes, against one pass", "CUB fused by hand", blackScholes<true>},
};

}  // namespace
}  // namespace bench::peers
