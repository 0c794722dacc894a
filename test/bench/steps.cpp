// Many steps of a stencil by iterate, beside as many calls of mapOverlap.
// lint flags: -I../..
#include "examples/heat.hpp"
#include "grids.hpp"
#include "ours.hpp"

namespace bench {
namespace {

constexpr int steps = 24;
constexpr std::size_t side = imageSide;
constexpr std::size_t cubeSide = 512;

template <class Grid> Digest sampleOf(const Grid& grid) {
  skel::Vector<double> one(1);
  return sample(grid.size(), [&](std::size_t i) {
    skel::map([](auto cell) { return double(cell); }, skel::slice(grid, i, 1), skel::into(one));
    return one.get(0);
  });
}

template <bool IsStepwise, int Radius = 1, class F, class Edge, class Grid>
Digest advance(Timer& timer, F f, Edge edge, const Grid& start) {
  Grid result = start;
  Grid next = IsStepwise ? start : Grid();
  measureAndWait(timer, [&] {
    if constexpr (IsStepwise) {
      for (int step = 0; step < steps; ++step) {
        skel::mapOverlap(f, Radius, edge, step == 0 ? start : result, skel::into(next));
        result.swap(next);
      }
    } else {
      skel::iterate(f, Radius, edge, start, steps, skel::into(result));
    }
  });
  return sampleOf(result);
}

constexpr auto five = [](skel::Window2<float> w) { return jacobi(w); };

template <bool IsStepwise> Digest fivePoints(Timer& timer, std::size_t count) {
  return advance<IsStepwise>(timer, five, skel::pad(0.F), randomMatrix<float>(side, count / side));
}
template <bool IsStepwise> Digest fiveNearest(Timer& timer, std::size_t /*count*/) {
  return advance<IsStepwise>(timer, five, skel::nearest, randomMatrix<float>(side, side));
}
template <bool IsStepwise> Digest fiveWrapped(Timer& timer, std::size_t /*count*/) {
  return advance<IsStepwise>(timer, five, skel::wrap, randomMatrix<float>(side, side));
}

template <bool IsStepwise> Digest ninePoints(Timer& timer, std::size_t /*count*/) {
  const auto f = [](skel::Window2<float> w) {
    return 0.05F * (w(-1, -1) + w(-1, 1) + w(1, -1) + w(1, 1)) + 0.6F * jacobi(w) + 0.2F * w(0, 0);
  };
  return advance<IsStepwise>(timer, f, skel::pad(0.F), randomMatrix<float>(side, side));
}

template <bool IsStepwise> Digest radiusTwo(Timer& timer, std::size_t /*count*/) {
  const auto f = [](skel::Window2<float> w) {
    return 0.4F * (w(0, 0) + jacobi(w)) + 0.05F * (w(-2, 0) + w(2, 0) + w(0, -2) + w(0, 2));
  };
  return advance<IsStepwise, 2>(timer, f, skel::pad(0.F), randomMatrix<float>(side, side));
}

template <bool IsStepwise> Digest coefficients(Timer& timer, std::size_t /*count*/) {
  const auto rate = randomMatrix<float>(side, side, 1);
  const auto f = [&](skel::Window2<float> w) {
    return w(0, 0) + rate(w.row(), w.col()) * (jacobi(w) - w(0, 0));
  };
  return advance<IsStepwise>(timer, f, skel::pad(0.F), randomMatrix<float>(side, side));
}

template <bool IsStepwise> Digest threePoints(Timer& timer, std::size_t count) {
  const auto f = [](skel::Window<float> w) { return 0.5F * w(0) + 0.25F * (w(-1) + w(1)); };
  return advance<IsStepwise>(timer, f, skel::pad(0.F), randomVector<float>(count));
}

template <bool IsStepwise> Digest sevenPoints(Timer& timer, std::size_t /*count*/) {
  constexpr std::size_t n = cubeSide;
  const auto f = [](skel::Window3<double> w) {
    return 0.4 * w(0, 0, 0) +
           0.1 * (w(0, 0, -1) + w(0, 0, 1) + w(0, -1, 0) + w(0, 1, 0) + w(-1, 0, 0) + w(1, 0, 0));
  };
  return advance<IsStepwise>(
      timer, f, skel::pad(0.0),
      skel::map([](skel::Index3 p) { return Random<double>{}((p.plane * n + p.row) * n + p.col); },
                skel::indices(n, n, n)));
}

Digest heatExample(Timer& timer, std::size_t /*count*/) {
  const auto start = hotSquare(side);
  skel::Matrix<double> plate;
  measureAndWait(timer, [&] { plate = spread(start, steps); });
  return sampleOf(plate);
}
Digest heatStepwise(Timer& timer, std::size_t /*count*/) {
  return advance<true>(timer, diffuse, skel::pad(0.0), hotSquare(side));
}

/// A row and its one peer.
struct Rivals {
  Rivals(const std::string& name, std::size_t count, double target, Contender ours, Contender stepwise)
      : row("24 steps, " + name, count, target, std::move(ours)),
        peer("24 steps, " + name, "24 calls of mapOverlap", std::move(stepwise)) {}

  Row row;
  Peer peer;
};

constexpr std::size_t large = side * side;

const Rivals rivals[] = {
    {"five points", large, 4.5, fivePoints<false>, fivePoints<true>},
    {"nine points", large, 3, ninePoints<false>, ninePoints<true>},
    {"seven points in 3-D", cubeSide * cubeSide * cubeSide, 1.5, sevenPoints<false>, sevenPoints<true>},
    {"the heat example", large, noTarget, heatExample, heatStepwise},
    {"five points, nearest", large, noTarget, fiveNearest<false>, fiveNearest<true>},
    {"five points, wrap", large, noTarget, fiveWrapped<false>, fiveWrapped<true>},
    {"five points, odd width", large - side, noTarget, fivePoints<false>, fivePoints<true>},
    {"five points, captured coefficients", large, noTarget, coefficients<false>, coefficients<true>},
    {"a star of radius 2", large, noTarget, radiusTwo<false>, radiusTwo<true>},
    {"three points in 1-D", large, noTarget, threePoints<false>, threePoints<true>},
};

}  // namespace
}  // namespace bench
