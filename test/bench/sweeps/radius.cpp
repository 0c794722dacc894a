// Convolutions of floats with a radius from 1 to 16.
#include "sweep.hpp"

#include <array>

namespace bench {
namespace {

constexpr long side = 8192;

template <class Weights> void check(const skel::Matrix<float>& out, const Weights& weights, long rows,
                                    long cols) {
  for (const auto [row, col] : {skel::Index2{0, 0}, {4097, 63}, {side - 1, side - 2}}) {
    double sum = 0;
    for (long r = -rows; r <= rows; ++r) {
      for (long c = -cols; c <= cols; ++c) {
        const long at =
            std::clamp(long(row) + r, 0L, side - 1) * side + std::clamp(long(col) + c, 0L, side - 1);
        sum += weights[(r + rows) * (2 * cols + 1) + c + cols] * Random<float>{}(at);
      }
    }
    require(out.get(row, col), sum);
  }
}

void report(double seconds, long rows, long cols) {
  SweepRow::add(seconds, 2.0 * sizeof(float) * side * side,
                double((2 * rows + 1) * (2 * cols + 1)) * side * side);
}

template <int Rows, int Cols> void constant(const skel::Matrix<float>& in, skel::Matrix<float>& out) {
  std::array<float, std::size_t{2 * Rows + 1} * (2 * Cols + 1)> weights{};
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = Random<float>{1}(k);
  const auto convolve = [weights](skel::Window2<float> w) {
    float sum = 0;
    for (int r = -Rows; r <= Rows; ++r) {
      for (int c = -Cols; c <= Cols; ++c) sum += weights[(r + Rows) * (2 * Cols + 1) + c + Cols] * w(r, c);
    }
    return sum;
  };
  report(timeOf([&] {
           skel::mapOverlap(convolve, skel::Index2{Rows, Cols}, skel::nearest, in, skel::into(out));
         }),
         Rows, Cols);
  check(out, weights, Rows, Cols);
}

void atRunTime(const skel::Matrix<float>& in, skel::Matrix<float>& out, int rows, int cols) {
  const skel::Vector<float> weights(randomHostVector<float>(std::size_t(2 * rows + 1) * (2 * cols + 1)));
  const auto convolve = [&](skel::Window2<float> w) {
    float sum = 0;
    for (int r = -rows; r <= rows; ++r) {
      for (int c = -cols; c <= cols; ++c) sum += weights[(r + rows) * (2 * cols + 1) + c + cols] * w(r, c);
    }
    return sum;
  };
  const skel::Index2 radius{std::size_t(rows), std::size_t(cols)};
  report(timeOf([&] { skel::mapOverlap(convolve, radius, skel::nearest, in, skel::into(out)); }), rows, cols);
  check(out, weights, rows, cols);
}

template <int... Radii> void sweep() {
  const auto in = skel::map([](skel::Index2 at) { return Random<float>{}(at.row * side + at.col); },
                            skel::indices(side, side));
  skel::Matrix<float> out(side, side);
  {
    const SweepRow row("square");
    (constant<Radii, Radii>(in, out), ...);
  }
  {
    const SweepRow row("along rows");
    (constant<0, Radii>(in, out), ...);
  }
  {
    const SweepRow row("down columns");
    (constant<Radii, 0>(in, out), ...);
  }
  {
    const SweepRow row("square, radius known at run time");
    (atRunTime(in, out, Radii, Radii), ...);
  }
  const SweepRow row("along rows, radius known at run time");
  (atRunTime(in, out, 0, Radii), ...);
}

}  // namespace
}  // namespace bench

int main() { bench::sweep<1, 2, 3, 4, 6, 8, 12, 16>(); }
