// Work written the natural way, as several calls.
// lint flags: -I../..
#include "fusion.hpp"
#include "examples/conjugate_gradients.hpp"
#include "grids.hpp"
#include "ours.hpp"

namespace bench {
namespace {

constexpr std::size_t large = std::size_t{1} << 28U;
constexpr std::plus<> plus;

float square(float x) { return x * x; }

Digest pearson(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  const auto y = randomVector<float>(count, 1);
  Digest sums;
  timer.measure([&] {
    const float sumX = skel::reduce(plus, x);
    const float sumY = skel::reduce(plus, y);
    const float sumXY = skel::zipWithReduce(std::multiplies<>{}, plus, x, y);
    const float sumXX = skel::mapReduce(square, plus, x);
    const float sumYY = skel::mapReduce(square, plus, y);
    sums = {sumX, sumY, sumXY, sumXX, sumYY};
  });
  return sums;
}

Digest nestedDot(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  const auto y = randomVector<float>(count, 1);
  float sum = 0;
  timer.measure([&] { sum = skel::reduce(plus, skel::zipWith(std::multiplies<>{}, x, y)); });
  return {sum};
}

Digest blackScholes(Timer& timer, std::size_t count) {
  const auto spot = randomVector<float>(count);
  const auto strike = randomVector<float>(count, 1);
  const auto years = randomVector<float>(count, 2);
  skel::Vector<float> prices(count);
  measureAndWait(timer, [&] {
    const auto d1 = skel::zipWith(firstDistance, spot, strike, years);
    const auto d2 = skel::zipWith(secondDistance, d1, years);
    const auto n1 = skel::map(normalBelow, d1);
    const auto n2 = skel::map(normalBelow, d2);
    skel::zipWith(callPrice, spot, strike, years, n1, n2, skel::into(prices));
  });
  return digestOf(prices);
}

/// Its rows are short and even, so a loop over each is quicker than segments.
struct PoissonProduct {
  solver::Vector operator*(const solver::Vector& x) const {
    const auto timesRow = [&](std::size_t row) {
      double sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[cols[k]];
      return sum;
    };
    return skel::map(timesRow, skel::indices(x.size()));
  }

  skel::Vector<int> starts;
  skel::Vector<int> cols;
  solver::Vector values;
};

/// The example's solver.
Digest conjugateGradients(Timer& timer, std::size_t count) {
  const Poisson matrix(count);
  const PoissonProduct product{skel::Vector<int>(matrix.starts), skel::Vector<int>(matrix.cols),
                               solver::Vector(matrix.values)};
  const auto b = randomVector<double>(count);
  std::optional<solver::ConjugateGradients> system;
  measureAndWait(timer, [&] { system.emplace(b).improve(product, solverSteps); });
  return system ? digestOf(system->solution()) : Digest{};
}

/// It runs the calls that wait, and does not wait for the device.
void keepApart() { static_cast<void>(skel::stats()); }

template <bool IsFused> Digest denseProduct(Timer& timer, std::size_t /*count*/) {
  const auto cells = skel::indices(imageSide, imageSide);
  const auto a = skel::map([](skel::Index2 p) { return Random<float>{0}(p.row * imageSide + p.col); }, cells);
  const auto x = randomVector<float>(imageSide, 1);
  skel::Vector<float> y(imageSide);
  measureAndWait(timer, [&] {
    const auto terms = skel::zipWith([&](float entry, skel::Index2 p) { return entry * x[p.col]; }, a, cells);
    if constexpr (!IsFused) keepApart();
    skel::reduceRows(plus, terms, skel::into(y));
  });
  return digestOf(y);
}

template <bool IsFused> Digest jacobiWithChange(Timer& timer, std::size_t /*count*/) {
  const auto old = skel::map([](skel::Index2 p) { return Random<float>{0}(p.row * imageSide + p.col); },
                             skel::indices(imageSide, imageSide));
  skel::Matrix<float> next(imageSide, imageSide);
  const auto gap = [](float a, float b) { return std::abs(a - b); };
  float change = 0;
  if constexpr (IsFused) {
    timer.measure([&] {
      skel::mapOverlap(jacobi<skel::Window2<float>>, 1, skel::pad(0.F), old, skel::into(next));
      change = skel::zipWithReduce(gap, plus, next, old);
    });
  } else {
    timer.measure([&] {
      skel::mapOverlap(jacobi<skel::Window2<float>>, 1, skel::pad(0.F), old, skel::into(next));
      keepApart();
      change = skel::zipWithReduce(gap, plus, next, old);
    });
  }
  return {change};
}

template <bool IsFused> Digest smoothedSquares(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  const auto smooth = [](skel::Window<float> w) { return (w(-1) + w(0) + w(1)) * 0.25F; };
  if constexpr (IsFused) {
    measureAndWait(
        timer, [&] { skel::mapOverlap(smooth, 1, skel::nearest, skel::map(square, x), skel::into(out)); });
  } else {
    measureAndWait(timer, [&] {
      const auto squares = skel::map(square, x);
      keepApart();
      skel::mapOverlap(smooth, 1, skel::nearest, squares, skel::into(out));
    });
  }
  return digestOf(out);
}

const Row rows[] = {
    {"Pearson as five reductions", large, 3.0, pearson},
    {"Pearson, against one pass", large, 1.0, pearson},
    {"reduce of a zipWith", large, 2.0, nestedDot},
    {"Black-Scholes as five maps", large, 2.5, blackScholes},
    {"Black-Scholes, against one pass", large, 0.98, blackScholes},
    {"conjugate gradients, large", std::size_t{1} << 24U, 1.1, conjugateGradients},
    {"conjugate gradients, small", std::size_t{1} << 12U, 2.0, conjugateGradients},
    {"conjugate gradients, large, against fused kernels", std::size_t{1} << 24U, noTarget,
     conjugateGradients},
    {"conjugate gradients, small, against fused kernels", std::size_t{1} << 12U, noTarget,
     conjugateGradients},
    {"Jacobi step and its change", large, 1.0, jacobiWithChange<true>},
    {"stencil of a map", large, 1.0, smoothedSquares<true>},
    {"dense product by reduceRows", large, 1.0, denseProduct<true>},
};

const Peer peers[] = {
    {"Jacobi step and its change", "the same, not fused", jacobiWithChange<false>},
    {"stencil of a map", "the same, not fused", smoothedSquares<false>},
    {"dense product by reduceRows", "the same, not fused", denseProduct<false>},
};

}  // namespace
}  // namespace bench
