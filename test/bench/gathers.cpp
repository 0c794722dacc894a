// A transpose, wide stencils, a stencil in three dimensions by a flat index, and docking.
#include "gathers.hpp"
#include "ours.hpp"

namespace bench {
namespace {

using Picture = skel::Matrix<float>;

Digest transpose(Timer& timer, std::size_t /*count*/) {
  const auto in = randomMatrix<float>(pictureSide, pictureSide);
  Picture out(pictureSide, pictureSide);
  measureAndWait(timer, [&] {
    skel::map([&](skel::Index2 p) { return in(p.col, p.row); }, skel::indices(pictureSide, pictureSide),
              skel::into(out));
  });
  return digestOf(out);
}

template <int Rows, int Cols> void convolve(const Weights<Rows, Cols>& weights, const Picture& in,
                                            Picture& out) {
  skel::mapOverlap(
      [weights](skel::Window2<float> w) {
        float sum = 0;
        for (int r = -Rows; r <= Rows; ++r)
          for (int c = -Cols; c <= Cols; ++c)
            sum += weights.values[(r + Rows) * (2 * Cols + 1) + c + Cols] * w(r, c);
        return sum;
      },
      skel::Index2{Rows, Cols}, skel::nearest, in, skel::into(out));
}

Digest convolution(Timer& timer, std::size_t /*count*/) {
  const auto in = randomMatrix<float>(pictureSide, pictureSide);
  Picture out(pictureSide, pictureSide);
  const Weights<4, 4> weights;
  measureAndWait(timer, [&] { convolve(weights, in, out); });
  return digestOf(out);
}

Digest blur(Timer& timer, std::size_t /*count*/) {
  const auto in = randomMatrix<float>(pictureSide, pictureSide);
  Picture between(pictureSide, pictureSide);
  Picture out(pictureSide, pictureSide);
  const Weights<0, 8> across;
  const Weights<8, 0> down;
  measureAndWait(timer, [&] {
    convolve(across, in, between);
    convolve(down, between, out);
  });
  return digestOf(out);
}

Digest sevenPoints(Timer& timer, std::size_t count) {
  const auto n = static_cast<std::size_t>(std::lround(std::cbrt(count)));
  const std::size_t plane = n * n;
  const auto u = randomVector<double>(count);
  skel::Vector<double> v(count);
  const auto relax = [&](std::size_t i) {
    const std::size_t x = i % n;
    const std::size_t y = i / n % n;
    const std::size_t z = i / plane;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) return u[i];
    return 0.4 * u[i] + 0.1 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - plane] + u[i + plane]);
  };
  measureAndWait(timer, [&] { skel::map(relax, skel::indices(count), skel::into(v)); });
  return digestOf(v);
}

Digest docking(Timer& timer, std::size_t count) {
  const auto protein = skel::map(proteinAtom, skel::indices(proteinSize));
  const auto ligand = skel::map(ligandAtom, skel::indices(ligandSize));
  const auto kinds = skel::map(RandomKind{}, skel::indices(kindCount));
  const auto poses = skel::map(RandomPose{}, skel::indices(count));
  skel::Vector<float> scores(count);
  const auto score = [&](const Pose& pose) {
    const Motion move = Motion::of(pose);
    float sum = 0;
    for (const Atom& atom : ligand) {
      const Atom moved = move(atom);
      for (const Atom& other : protein)
        sum += Contact::of(kinds[atom.kind], kinds[other.kind]).energy(moved, other);
    }
    return sum;
  };
  measureAndWait(timer, [&] { skel::map(score, poses, skel::into(scores)); });
  return {skel::mapReduce([](float s) { return double{s} * s; }, std::plus<>{}, scores)};
}

const Row rows[] = {
    {"transpose", pictureSide * pictureSide, 0.85, transpose},
    {"9 x 9 convolution", pictureSide * pictureSide, 0.85, convolution},
    {"blur of radius 8, two passes", pictureSide * pictureSide, 0.9, blur},
    {"3-D stencil by a flat index", cubeSide * cubeSide * cubeSide, 0.8, sevenPoints},
    {"docking", poseCount, 0.9, docking},
};

}  // namespace
}  // namespace bench
