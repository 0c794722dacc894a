// The cpu device against OpenMP and oneTBB.
#include "cpu.hpp"

#include "keys.hpp"
#include "ours.hpp"

#include <cstdlib>

namespace bench {
namespace {

skel::Vector<float> sparseVector(std::size_t count, std::uint64_t seed) {
  return skel::map(Sparse{seed}, skel::indices(count));
}

template <float (*Function)(float)> Digest map(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  measureAndWait(timer, [&] { skel::map([](float value) { return Function(value); }, x, skel::into(out)); });
  return digestOf(out);
}

Digest dot(Timer& timer, std::size_t count) {
  const auto x = sparseVector(count, 0);
  const auto y = sparseVector(count, 1);
  float sum = 0;
  timer.measure([&] { sum = skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, x, y); });
  return {sum};
}

Digest scan(Timer& timer, std::size_t count) {
  const auto x = sparseVector(count, 0);
  skel::Vector<float> out(count);
  measureAndWait(timer, [&] { skel::scan(std::plus<>{}, x, skel::into(out)); });
  return digestOf(out);
}

Digest jacobi(Timer& timer, std::size_t count) {
  const std::size_t side = sideOf(count);
  const auto grid = randomMatrix<float>(side, side);
  skel::Matrix<float> out(side, side);
  measureAndWait(timer, [&] {
    skel::mapOverlap([](skel::Window2<float> w) { return average(w(-1, 0), w(1, 0), w(0, -1), w(0, 1)); }, 1,
                     skel::nearest, grid, skel::into(out));
  });
  return digestOf(out);
}

Digest capturedMatrices(Timer& timer, std::size_t count) {
  const std::size_t side = sideOf(count);
  const auto x = randomMatrix<float>(side, side);
  skel::Matrix<float> out(side, side);
  const auto relax = [&](skel::Index2 at) {
    const auto [r, c] = at;
    if (r != 0 && c != 0 && r < side - 1 && c < side - 1)
      out(r, c) = average(x(r - 1, c), x(r + 1, c), x(r, c - 1), x(r, c + 1));
  };
  measureAndWait(timer, [&] { skel::forEach(relax, skel::indices(side, side)); });
  return sampleInterior(side, [&](std::size_t r, std::size_t c) { return out.get(r, c); });
}

Digest convolution(Timer& timer, std::size_t count) {
  const std::size_t side = sideOf(count);
  const auto x = randomMatrix<float>(side, side);
  skel::Matrix<float> out(side, side);
  measureAndWait(timer, [&] {
    skel::mapOverlap([](skel::Window2<float> w) { return convolved(w); }, wideRadius, skel::nearest, x,
                     skel::into(out));
  });
  return sampleInterior(side, [&](std::size_t r, std::size_t c) { return out.get(r, c); });
}

template <class Make, class Sort> void addSort(const std::string& work, Make make, Sort sort) {
  const Row row(cpuRowName(work, sortedCount), sortedCount, 0.9, [=](Timer& timer, std::size_t count) {
    const auto input = skel::map(make, skel::indices(count));
    auto sorted = input;
    measureAndWait(timer, [&] { sort(input, skel::into(sorted)); });
    return digestOf(sorted);
  });
}

void addSorts() {
  const auto key = [](const Record& record) { return std::pair(record.major, record.minor); };
  addSort("sort", Random<std::uint32_t>{}, [](const auto& input, auto out) { skel::sort(input, out); });
  addSort("sort of records", RandomRecord{},
          [](const auto& input, auto out) { skel::sort(IsBefore{}, input, out); });
  addSort("sortBy a pair", RandomRecord{},
          [key](const auto& input, auto out) { skel::sortBy(key, input, out); });
}

void addLoop(const std::string& work, const Contender& ours) {
  const Row row(cpuRowName(work, middleCount), middleCount, 0.8, ours);
}

void addRows(const std::string& work, const Contender& ours) {
  for (const std::size_t count : {cachedCount, largeCount})
    const Row row(cpuRowName(work, count), count, 0.9, ours);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  setenv("SKEL_DEVICES", "cpu", /*replace=*/1);
  bench::addRows("map", bench::map<bench::affine>);
  bench::addRows("dot", bench::dot);
  bench::addRows("scan", bench::scan);
  bench::addRows("Jacobi", bench::jacobi);
  bench::addLoop("polynomial", bench::map<bench::polynomial>);
  bench::addLoop("branch", bench::map<bench::branch>);
  bench::addLoop("captured matrices", bench::capturedMatrices);
  bench::addLoop("9 x 9 stencil", bench::convolution);
  bench::addSorts();
  return bench::runAll(argc, argv);
}
