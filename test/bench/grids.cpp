// Stencils, all-pairs, histograms, filter and reductions along an axis.
#include "grids.hpp"
#include "ours.hpp"

namespace bench {
namespace {

constexpr std::size_t large = imageSide * imageSide;

template <class T, class F> Digest stencil(Timer& timer, F f) {
  const auto in = randomMatrix<T>(imageSide, imageSide);
  skel::Matrix<T> out(imageSide, imageSide);
  measureAndWait(timer, [&] { skel::mapOverlap(f, 1, skel::pad(T{}), in, skel::into(out)); });
  return digestOf(out);
}

Digest jacobiStep(Timer& timer, std::size_t /*count*/) {
  return stencil<float>(timer, jacobi<skel::Window2<float>>);
}
Digest sobelEdges(Timer& timer, std::size_t /*count*/) {
  return stencil<std::uint8_t>(timer, [](skel::Window2<std::uint8_t> w) { return sobel(w); });
}

Digest product(Timer& timer, std::size_t /*count*/) {
  const auto a = randomMatrix<float>(productSide, productSide);
  const auto b = randomMatrix<float>(productSide, productSide, 1);
  skel::Matrix<float> c(productSide, productSide);
  measureAndWait(timer, [&] { skel::allPairs(std::multiplies<>{}, std::plus<>{}, a, b, skel::into(c)); });
  return digestOf(c);
}

template <bool IsUniform> Digest histogram(Timer& timer, std::size_t count) {
  const auto bytes = IsUniform ? randomVector<std::uint8_t>(count) : skel::Vector<std::uint8_t>(count, 7);
  skel::Vector<unsigned> counts(bins);
  measureAndWait(timer, [&] {
    counts.fill(0);
    skel::forEach([&](std::uint8_t byte) { counts[byte] += 1; }, bytes);
  });
  return {std::as_const(counts).begin(), std::as_const(counts).end()};
}

Digest keepHalf(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> kept;
  measureAndWait(timer, [&] { kept = skel::filter([](float v) { return v < 0.5F; }, x); });
  return digestOf(kept);
}

template <bool IsDown, std::size_t Rows> Digest alongAxis(Timer& timer, std::size_t count) {
  const auto m = randomMatrix<float>(Rows, count / Rows);
  skel::Vector<float> totals;
  measureAndWait(timer, [&] {
    totals = IsDown ? skel::reduceCols(std::plus<>{}, m) : skel::reduceRows(std::plus<>{}, m);
  });
  return {skel::reduce(std::plus<>{}, totals)};
}

const Row rows[] = {
    {"Jacobi step", large, 0.9, jacobiStep},
    {"Sobel", large, 0.9, sobelEdges},
    {"allPairs product", productSide * productSide, 0.75, product},
    {"histogram, uniform", large, 0.8, histogram<true>},
    {"histogram, one bin", large, 0.8, histogram<false>},
    {"filter, half kept", large, 0.9, keepHalf},
    {"reduceRows, square", large, 0.8, alongAxis<false, imageSide>},
    {"reduceRows, tall", large, 0.8, alongAxis<false, large / 64>},
    {"reduceRows, wide", large, 0.8, alongAxis<false, 64>},
    {"reduceCols, square", large, 0.8, alongAxis<true, imageSide>},
    {"reduceCols, tall", large, 0.8, alongAxis<true, large / 64>},
    {"reduceCols, wide", large, 0.8, alongAxis<true, 64>},
};

const Peer peers[] = {
    {"reduceRows, square", "a flat reduce", reduce<float>},
    {"reduceRows, tall", "a flat reduce", reduce<float>},
    {"reduceRows, wide", "a flat reduce", reduce<float>},
    {"reduceCols, square", "a flat reduce", reduce<float>},
    {"reduceCols, tall", "a flat reduce", reduce<float>},
    {"reduceCols, wide", "a flat reduce", reduce<float>},
};

}  // namespace
}  // namespace bench
