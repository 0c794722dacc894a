// Loops of simulation codes: stencils in three dimensions, a sum beside a store, and what footprints cost.
#include "gathers.hpp"
#include "ours.hpp"

namespace bench {
namespace {

using Cube = skel::Tensor<double, 3>;
constexpr std::size_t n = cubeSide;

Cube randomCube() {
  return skel::map([](skel::Index3 p) { return Random<double>{}((p.plane * n + p.row) * n + p.col); },
                   skel::indices(n, n, n));
}

Digest digestOf(const Cube& cube) {
  return sample(cube.size(), [&](std::size_t i) { return cube.get(i / n / n, i / n % n, i % n); });
}

Digest byWindow(Timer& timer, std::size_t /*count*/) {
  const Cube u = randomCube();
  Cube v(n, n, n);
  const auto relax = [](skel::Window3<double> w) {
    if (w.plane() == 0 || w.row() == 0 || w.col() == 0 || w.plane() == n - 1 || w.row() == n - 1 ||
        w.col() == n - 1)
      return w(0, 0, 0);
    return 0.4 * w(0, 0, 0) +
           0.1 * (w(0, 0, -1) + w(0, 0, 1) + w(0, -1, 0) + w(0, 1, 0) + w(-1, 0, 0) + w(1, 0, 0));
  };
  measureAndWait(timer, [&] { skel::mapOverlap(relax, 1, skel::nearest, u, skel::into(v)); });
  return digestOf(v);
}

Digest byLoop(Timer& timer, std::size_t /*count*/) {
  const Cube u = randomCube();
  Cube v = u;
  const auto inside = skel::range(1, n - 1);
  const auto relax = [&](skel::Index3 p) {
    const auto [z, y, x] = p;
    v(z, y, x) = 0.4 * u(z, y, x) + 0.1 * (u(z, y, x - 1) + u(z, y, x + 1) + u(z, y - 1, x) + u(z, y + 1, x) +
                                           u(z - 1, y, x) + u(z + 1, y, x));
  };
  measureAndWait(timer, [&] { skel::forEach(relax, skel::indices(inside, inside, inside)); });
  return digestOf(v);
}

template <bool Sums> Digest storeAndSum(Timer& timer, std::size_t count) {
  const auto x = randomVector<double>(count);
  skel::Vector<double> force(count);
  double energy = 0;
  const auto body = [&](std::size_t i) {
    force[i] = -2 * x[i];
    if constexpr (Sums) energy += x[i] * x[i];
  };
  measureAndWait(timer, [&] {
    energy = 0;
    skel::forEach(body, skel::indices(count));
  });
  Digest digest = bench::digestOf(force);
  digest.push_back(Sums ? energy
                        : skel::mapReduce([](double each) { return each * each; }, std::plus<>{}, x));
  return digest;
}

/// Without `HasFormula` the same elements are the function's own, and so need no footprint and no test.
template <bool HasFormula> Digest updateInPlace(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  auto y = randomVector<float>(count, 1);
  const std::size_t stride = x.size() / count;
  const auto body = [&](std::size_t i) {
    const std::size_t at = HasFormula ? stride * i : i;
    y[at] = std::max(y[at] * y[at], x[at]);
  };
  // Many small calls in a row show the host's time for each.
  const int calls = count < n * n ? 1000 : 1;
  for (int settling = 0; settling < 40; ++settling) skel::forEach(body, skel::indices(count));
  measureAndWait(timer, [&] {
    for (int call = 0; call < calls; ++call) skel::forEach(body, skel::indices(count));
  });
  return bench::digestOf(y);
}

constexpr std::size_t large = std::size_t{1} << 28;

const Row rows[] = {
    {"3-D stencil by mapOverlap", n * n * n, 1.0, byWindow},
    {"3-D stencil as a loop", n * n * n, 0.9, byLoop},
    {"a loop that stores and sums", large, 0.95, storeAndSum<true>},
    {"an update with a footprint", large, 0.98, updateInPlace<true>},
    {"1000 small updates with a footprint", std::size_t{1} << 15, noTarget, updateInPlace<true>},
};

const Peer peers[] = {
    {"a loop that stores and sums", "the same without the sum", storeAndSum<false>},
    {"an update with a footprint", "the same by its own index", updateInPlace<false>},
    {"1000 small updates with a footprint", "the same by their own index", updateInPlace<false>},
};

}  // namespace
}  // namespace bench
