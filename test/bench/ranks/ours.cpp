// The product on several ranks. Each number printed is a median.
#include "work.hpp"

#include <skel/skel.hpp>

#include <functional>

namespace bench {
namespace {

skel::Vector<float> randomFloats(std::size_t count, std::uint64_t seed) {
  return skel::map(Random<float>{seed}, skel::indices(count));
}

void dot() {
  const auto x = randomFloats(dotCount, 0);
  const auto y = randomFloats(dotCount, 1);
  float sum = 0;
  const double seconds =
      secondsOf(dotRuns, [&] { sum = skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, x, y); });
  report("dot", seconds, sum);
}

void heat() {
  auto grid = skel::map([](skel::Index2 at) { return Random<float>{}(at.row * heatSide + at.col); },
                        skel::indices(heatSide, heatSide));
  skel::Matrix<float> next(heatSide, heatSide);
  const auto step = [&] {
    skel::mapOverlap([](skel::Window2<float> w) { return diffuse(w(-1, 0), w(1, 0), w(0, -1), w(0, 1)); }, 1,
                     skel::nearest, grid, skel::into(next));
    grid.swap(next);
  };
  const double seconds = secondsOf(heatRuns, [&] {
    for (int done = 0; done < heatSteps; ++done) step();
    skel::wait();
  });
  report("heat", seconds, grid.get(heatSide / 2, 5));
  const skel::Stats before = skel::stats();
  step();
  const skel::Stats after = skel::stats();
  report("halo-bytes", 0,
         static_cast<double>(after.bytesBetweenDevices + after.bytesToHost + after.bytesToDevice -
                             before.bytesBetweenDevices - before.bytesToHost - before.bytesToDevice));
}

void osem() {
  const auto image = randomFloats(voxels, 0);
  skel::Vector<float> correction(voxels);
  const auto project = [&](std::size_t event) {
    float expected = 0;
    traceEvent(event, [&](int voxel) { expected += image[voxel]; });
    traceEvent(event, [&](int voxel) { correction[voxel] += 1 / expected; });
  };
  const double seconds = secondsOf(osemRuns, [&] {
    correction.fill(0);
    skel::forEach(project, skel::indices(osemEvents));
    skel::wait();
  });
  report("OSEM", seconds, skel::reduce(std::plus<>{}, correction, 0.0));
}

}  // namespace
}  // namespace bench

int main() {
  bench::dot();
  bench::heat();
  bench::osem();
}
