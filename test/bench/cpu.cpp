// The cpu device against OpenMP and oneTBB.
#include "cpu.hpp"

#include "ours.hpp"

#include <cstdlib>

namespace bench {
namespace {

skel::Vector<float> sparseVector(std::size_t count, std::uint64_t seed) {
  return skel::map(Sparse{seed}, skel::indices(count));
}

Digest map(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  measureAndWait(timer, [&] { skel::map([](float value) { return affine(value); }, x, skel::into(out)); });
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
  const auto grid = skel::map([side](skel::Index2 at) { return Random<float>{}(at.row * side + at.col); },
                              skel::indices(side, side));
  skel::Matrix<float> out(side, side);
  measureAndWait(timer, [&] {
    skel::mapOverlap([](skel::Window2<float> w) { return average(w(-1, 0), w(1, 0), w(0, -1), w(0, 1)); }, 1,
                     skel::nearest, grid, skel::into(out));
  });
  return sample(count, [&](std::size_t i) { return out.get(i / side, i % side); });
}

void addRows(const std::string& work, const Contender& ours) {
  for (const std::size_t count : {cachedCount, largeCount})
    const Row row(cpuRowName(work, count), count, 1, ours);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  setenv("SKEL_DEVICES", "cpu", /*replace=*/1);
  bench::addRows("map", bench::map);
  bench::addRows("dot", bench::dot);
  bench::addRows("scan", bench::scan);
  bench::addRows("Jacobi", bench::jacobi);
  return bench::runAll(argc, argv);
}
