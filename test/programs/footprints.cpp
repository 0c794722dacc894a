// Devices hold and exchange only what their calls touch. Each container has 2^21 doubles, or 16 MiB.
// RUN: %skelc --build --target=cpu %s -o %t -- -O1
// RUN: env SKEL_DEVICES=sim:3 %t
// Each part has two such containers or their equal, and this is 1.1 times their eighth.
// RUN: env SKEL_DEVICES=sim:8 SKEL_MEMORY_LIMIT=4505K %t
// RUN: env SKEL_DEVICES=sim:1 %t
// RUN: for k in 1 2; do SKEL_DEVICES=sim:$k SKEL_MEMORY_LIMIT=1M %t streamed || exit 1; done
#include "Inputs/expect.hpp"

#include <algorithm>
#include <functional>
#include <vector>

using Index = std::size_t;

namespace {

constexpr Index side = 64;
constexpr Index planes = 512;
constexpr Index plane = side * side;
constexpr Index count = planes * plane;
constexpr Index band = 1000;
bool isStreamed = false;

/// Runs four steps. The last must move nothing through the host, and no more than `halo` doubles each way
/// between neighbouring devices.
void expectOnlyHalos(Index halo, const std::function<void()>& step, int line = __builtin_LINE()) {
  for (int settling = 0; settling < 3; ++settling) step();
  const skel::Stats before = skel::stats();
  step();
  const skel::Stats after = skel::stats();
  if (isStreamed) return;
  expect(after.bytesToDevice == before.bytesToDevice && after.bytesToHost == before.bytesToHost,
         "to stay on the devices", line);
  const Index moved = after.bytesBetweenDevices - before.bytesBetweenDevices;
  expect(moved <= 2 * (skel::devices().size() - 1) * halo * sizeof(double), std::to_string(moved).c_str(),
         line);
}

void stencilAsALoop() {
  skel::Tensor<double, 3> u(planes, side, side, 1.0);
  skel::Tensor<double, 3> v(planes, side, side, 1.0);
  const auto inside = skel::range(1, side - 1);
  const auto interior = skel::indices(skel::range(1, planes - 1), inside, inside);
  double total = 0;
  expectOnlyHalos(plane + 4 * side, [&] {
    skel::forEach(
        [&](skel::Index3 p) {
          const auto [z, y, x] = p;
          v(z, y, x) = u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) + u(z, y, x + 1);
        },
        interior);
    skel::forEach([&](skel::Index2 p) { v(0, p.row, p.col) = v(1, p.row, p.col); },
                  skel::indices(side, side));
    u.swap(v);
  });
  expectOnlyHalos(plane, [&] {
    skel::forEach(
        [&](skel::Index3 p) { total += v(p.plane, p.row, p.col) = u(p.plane, p.row, p.col) > 0 ? 1 : 0; },
        interior);
  });
  expect(u.get(64, 32, 32) == 256 && u.get(0, 32, 32) == u.get(1, 32, 32) && u.get(planes - 1, 5, 5) == 1);
  expect(total == 4 * 510 * 62 * 62);
}

void edgeLoop() {
  struct Edge {
    int from, to;
  };
  const auto edges =
      skel::map([](Index e) { return Edge{int(e), int(e + band)}; }, skel::indices(count - band));
  skel::Vector<double> flux(count, 0);
  expectOnlyHalos(4096, [&] {
    skel::forEach([&](Edge e) { flux[e.from] += 3, flux[e.to] -= 1; }, edges);
    skel::forEach([](double& f) { f += 1; }, flux);
  });
  expect(flux.get(0) == 16 && flux.get(count / 2) == 12 && flux.get(count - 1) == 0);
}

/// The calls of conjugate gradients, on a banded matrix with two entries in a row.
void sparseSolver() {
  constexpr int rows = count * 2 / 5;
  const auto columns = skel::map(
      [](Index k) { return std::clamp<int>(int(k / 2) + (k % 2 != 0 ? 1 : -1) * int(band), 0, rows - 1); },
      skel::indices(2 * rows));
  const auto start = skel::map([](Index r) { return int(2 * r); }, skel::indices(rows + 1));
  skel::Vector<double> p(rows, 1);
  skel::Vector<double> q(rows);
  skel::Vector<double> x(rows, 0);
  double product = 0;
  expectOnlyHalos(band, [&] {
    skel::map(
        [&](Index r) {
          double sum = 0;
          for (int k = start[r]; k < start[r + 1]; ++k) sum += p[columns[k]];
          return sum;
        },
        skel::indices(rows), skel::into(q));
    product = skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, p, q);
    skel::forEach([](double& sum, double& direction, double image) { sum += direction, direction = image; },
                  x, p, q);
  });
  expect(product == 128.0 * rows && x.get(rows / 2) == 15);
}

/// Each device has a run in each of many planes.
void verticalSweep() {
  constexpr Index levels = 80;
  skel::Matrix<double> column(levels, 8192, 1);
  expectOnlyHalos(0, [&] {
    skel::forEach(
        [&](Index c) {
          for (Index level = 1; level < column.rows(); ++level) column(level, c) = column(level - 1, c) + 1;
        },
        skel::indices(column.cols()));
  });
  expect(column.get(levels - 1, 5000) == levels);
}

void smallPartsOfHostData() {
  std::vector<double> wide(count, 1);
  skel::Matrix<double> m(planes, plane, wide);
  const skel::Stats before = skel::stats();
  skel::forEach([&](Index c) { m(70, c) = m(71, c) + wide[c + 5 * plane]; }, skel::indices(plane));
  skel::forEach([&](Index i) { wide[2 * i + 1] = 5; }, skel::indices(skel::range(1000, 2000)));
  expect(std::as_const(m)(70, 9) == 2 && wide[2001] == 5 && wide[2002] == 1);
  const skel::Stats after = skel::stats();
  expect(after.bytesToDevice - before.bytesToDevice <= 4 * plane * sizeof(double));
  expect(after.bytesToHost - before.bytesToHost <= 2 * plane * sizeof(double));
}

}  // namespace

int main(int argc, char** /*argv*/) {
  isStreamed = argc > 1;
  stencilAsALoop();
  edgeLoop();
  sparseSolver();
  smallPartsOfHostData();
  // Its runs span all of the container.
  if (std::getenv("SKEL_MEMORY_LIMIT") == nullptr) verticalSweep();
}
