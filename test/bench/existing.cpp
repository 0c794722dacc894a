// Code as it is found, against the same work written for the devices: pointers, Eigen, <random> and throw.
// lint flags: -isystem /usr/include/eigen3
#undef NDEBUG
#include "ours.hpp"

#include <Eigen/Geometry>
#include <array>
#include <cassert>
#include <random>
#include <span>
#include <stdexcept>

namespace bench {
namespace {

using Index = std::size_t;

template <class T> std::vector<T> randomOnHost(Index count, std::uint64_t seed = 0) {
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) values[i] = Random<T>{seed}(i);
  return values;
}

template <bool IsPointer, class T> auto reach(std::vector<T>& values) {
  if constexpr (IsPointer) {
    return values.data();
  } else {
    return std::span(values);
  }
}

Digest digestOf(const std::vector<double>& values) {
  return sample(values.size(), [&](Index i) { return values[i]; });
}

template <bool IsPointer> Digest triad(Timer& timer, Index count) {
  std::vector<double> out(count);
  auto x = randomOnHost<double>(count);
  auto y = randomOnHost<double>(count, 1);
  const auto body = [a = reach<IsPointer>(out), b = reach<IsPointer>(x), c = reach<IsPointer>(y)](Index i) {
    a[i] = b[i] + 3 * c[i];
  };
  timer.measure([&] { skel::forEach(body, skel::indices(count)); });
  return digestOf(out);
}

/// It leaves the border of its output alone.
template <bool IsPointer> Digest interior(Timer& timer, Index count) {
  const auto n = static_cast<Index>(std::sqrt(static_cast<double>(count)));
  std::vector<double> out(count);
  auto x = randomOnHost<double>(count);
  const auto body = [n, v = reach<IsPointer>(out), u = reach<IsPointer>(x)](skel::Index2 p) {
    const Index k = p.row * n + p.col;
    v[k] = (u[k - 1] + u[k + 1] + u[k - n] + u[k + n]) / 4;
  };
  timer.measure([&] { skel::forEach(body, skel::indices(skel::range(1, n - 1), skel::range(1, n - 1))); });
  return digestOf(out);
}

template <bool IsPointer> Digest gather(Timer& timer, Index count) {
  constexpr Index corners = 8;
  std::vector<double> out(count);
  auto values = randomOnHost<double>(count);
  std::vector<int> nodes(corners * count);
  std::minstd_rand chance;
  for (Index k = 0; k < nodes.size(); ++k)
    nodes[k] = static_cast<int>((k / corners + chance() % 1000) % count);
  const auto body = [y = reach<IsPointer>(out), x = reach<IsPointer>(values),
                     node = reach<IsPointer>(nodes)](Index i) {
    double sum = 0;
    for (Index k = 0; k < corners; ++k) sum += x[node[corners * i + k]];
    y[i] = sum;
  };
  timer.measure([&] { skel::forEach(body, skel::indices(count)); });
  return digestOf(out);
}

template <class Point> skel::Vector<Point> randomPoints(Index count) {
  return skel::map(
      [](Index i) {
        Point p;
        for (Index k = 0; k < sizeof p / sizeof p[0]; ++k) p[k] = Random<float>{k}(i) + 1;
        return p;
      },
      skel::indices(count));
}

template <class Point, class F> Digest movePoints(Timer& timer, Index count, F move) {
  const auto points = randomPoints<Point>(count);
  skel::Vector<Point> out(count);
  measureAndWait(timer, [&] { skel::map(move, points, skel::into(out)); });
  return sample(count, [&](Index i) { return out.get(i)[1]; });
}

Digest normalsByEigen(Timer& timer, Index count) {
  const Eigen::Vector3f axis(1, -2, 3);
  return movePoints<Eigen::Vector3f>(timer, count, [axis](const Eigen::Vector3f& p) -> Eigen::Vector3f {
    return p.cross(axis).normalized();
  });
}

Digest normalsByScalars(Timer& timer, Index count) {
  using Point = std::array<float, 3>;
  const Point a{1, -2, 3};
  return movePoints<Point>(timer, count, [a](const Point& p) {
    const Point c{p[1] * a[2] - p[2] * a[1], p[2] * a[0] - p[0] * a[2], p[0] * a[1] - p[1] * a[0]};
    const float length = std::sqrt(c[0] * c[0] + c[1] * c[1] + c[2] * c[2]);
    return Point{c[0] / length, c[1] / length, c[2] / length};
  });
}

constexpr int transforms = 64;

Digest transformsByEigen(Timer& timer, Index count) {
  Eigen::Matrix4f m;
  for (int k = 0; k < 16; ++k) m(k % 4, k / 4) = Random<float>{}(k) / 4;
  return movePoints<Eigen::Vector4f>(timer, count, [m](const Eigen::Vector4f& start) {
    Eigen::Vector4f p = start;
    for (int round = 0; round < transforms; ++round) p = m * p + start;
    return p;
  });
}

Digest transformsByScalars(Timer& timer, Index count) {
  struct alignas(16) Point : std::array<float, 4> {};
  std::array<float, 16> m{};
  for (int k = 0; k < 16; ++k) m[k] = Random<float>{}(k) / 4;
  return movePoints<Point>(timer, count, [m](const Point& start) {
    Point p = start;
    for (int round = 0; round < transforms; ++round) {
      const Point q = p;
      for (int r = 0; r < 4; ++r)
        p[r] = m[r] * q[0] + m[4 + r] * q[1] + m[8 + r] * q[2] + m[12 + r] * q[3] + start[r];
    }
    return p;
  });
}

template <class Draws> Digest hitsOf(Timer& timer, Index count, Draws draws) {
  const auto trial = [draws](Index i) {
    auto draw = draws(i + 1);
    int hits = 0;
    for (int k = 0; k < 64; ++k) {
      const double x = draw();
      const double y = draw();
      hits += x * x + y * y < 1 ? 1 : 0;
    }
    return hits;
  };
  long hits = 0;
  timer.measure([&] { hits = skel::mapReduce(trial, std::plus<>{}, skel::indices(count), 0L); });
  return {static_cast<double>(hits)};
}

Digest hitsByRandom(Timer& timer, Index count) {
  return hitsOf(timer, count, [](Index seed) {
    return [engine = std::minstd_rand(seed)]() mutable {
      return std::uniform_real_distribution<double>()(engine);
    };
  });
}

Digest hitsByScalars(Timer& timer, Index count) {
  return hitsOf(timer, count, [](Index seed) {
    return [state = seed]() mutable {
      constexpr Index modulus = 2147483647;
      constexpr double range = modulus - 1;
      state = state * 48271 % modulus;
      const auto low = static_cast<double>(state - 1);
      state = state * 48271 % modulus;
      return (low + static_cast<double>(state - 1) * range) / (range * range);
    };
  });
}

template <bool Throws> Digest guarded(Timer& timer, Index count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  const auto root = [](float value) {
    if constexpr (Throws) {
      if (value < -9) throw std::domain_error("no root of " + std::to_string(value));
    } else {
      assert(!(value < -9));
    }
    return std::sqrt(value + 9);
  };
  measureAndWait(timer, [&] { skel::map(root, x, skel::into(out)); });
  return bench::digestOf(out);
}

const Row triadRow("triad over pointers", 1 << 26, 0.9, triad<true>);
const Peer triadPeer("triad over pointers", "over spans", triad<false>);
const Row interiorRow("stencil over pointers", 1 << 26, 0.9, interior<true>);
const Peer interiorPeer("stencil over pointers", "over spans", interior<false>);
const Row gatherRow("gather over pointers", 1 << 24, 0.9, gather<true>);
const Peer gatherPeer("gather over pointers", "over spans", gather<false>);
const Row normalsRow("Eigen normals", 1 << 26, 0.9, normalsByEigen);
const Peer normalsPeer("Eigen normals", "scalars", normalsByScalars);
const Row transformsRow("Eigen transforms", 1 << 24, 0.9, transformsByEigen);
const Peer transformsPeer("Eigen transforms", "scalars", transformsByScalars);
const Row randomRow("Monte Carlo with <random>", 1 << 22, 0.9, hitsByRandom);
const Peer randomPeer("Monte Carlo with <random>", "scalars", hitsByScalars);
const Row throwRow("a guard that throws", 1 << 28, 1, guarded<true>);
const Peer throwPeer("a guard that throws", "assert", guarded<false>);

}  // namespace
}  // namespace bench
