// The inner loops of whole applications.
#include "applications.hpp"
#include "ours.hpp"

namespace bench {
namespace {

Digest mandelbrot(Timer& timer, std::size_t /*count*/) {
  skel::Matrix<std::uint8_t> picture(pictureHeight, pictureWidth);
  measureAndWait(timer, [&] {
    skel::map([](skel::Index2 p) { return escapeTime(p.row, p.col); },
              skel::indices(pictureHeight, pictureWidth), skel::into(picture));
  });
  return {skel::reduce(std::plus<>{}, picture, 0.0)};
}

Digest nbody(Timer& timer, std::size_t count) {
  const auto bodies = skel::map(bodyAt, skel::indices(count));
  skel::Vector<Body> pulls(count);
  const auto pull = [&](const Body& own) {
    Body sum{};
    for (const Body& other : bodies) attract(sum, own, other);
    return sum;
  };
  measureAndWait(timer, [&] { skel::map(pull, bodies, skel::into(pulls)); });
  return {pulls.get(0).x, pulls.get(count - 1).z};
}

Digest osem(Timer& timer, std::size_t count) {
  const auto image = randomVector<float>(voxels);
  skel::Vector<float> correction(voxels);
  const auto project = [&](std::size_t event) {
    float expected = 0;
    traceEvent(event, [&](int voxel) { expected += image[voxel]; });
    traceEvent(event, [&](int voxel) { correction[voxel] += 1 / expected; });
  };
  measureAndWait(timer, [&] {
    correction.fill(0);
    skel::forEach(project, skel::indices(count));
  });
  return digestOf(correction);
}

Digest edgeLoop(Timer& timer, std::size_t count) {
  const auto edges = skel::map(edgeAt, skel::indices(3 * count));
  const auto state = randomVector<double>(count);
  skel::Vector<double> residual(count);
  const auto exchange = [&](MeshEdge edge) {
    const double flux = viscosity(state[edge.from], state[edge.to]);
    residual[edge.from] += flux;
    residual[edge.to] -= flux;
  };
  measureAndWait(timer, [&] {
    residual.fill(0);
    skel::forEach(exchange, edges);
  });
  return digestOf(residual);
}

const Row rows[] = {
    {"Mandelbrot", pictureWidth * pictureHeight, 1.0, mandelbrot},
    {"N-body", 65536, 1.0, nbody},
    {"N-body, against rsqrtf", 65536, noTarget, nbody},
    {"OSEM", 1000000, 1.0, osem},
    {"edge loop", meshNodes, 1.0, edgeLoop},
};

}  // namespace
}  // namespace bench
