// --report names each call's kernel, says which are slow, and looks through wrappers.
// RUN: %skelc --report %s -o %t.cu 2>&1 | FileCheck %s --implicit-check-not='slow on a GPU'
#include <skel/skel.hpp>

#include <array>
#include <functional>

auto twice(const skel::Vector<float>& v) {
  // CHECK: :[[@LINE+1]]:{{.*}}its GPU kernel is a map in 16-byte accesses
  return skel::map([](float x) { return 2 * x; }, v);
}

auto blur(const skel::Matrix<float>& image, int radius) {
  const auto box = [radius](skel::Window2<float> w) {
    float sum = 0;
    for (int d = -radius; d <= radius; ++d) sum += w(0, d);
    return sum;
  };
  // CHECK: its GPU kernel is a stencil on tiles in shared memory, several results a thread in lockstep
  // CHECK: slow on a GPU: its loops cannot be unrolled{{.*}}make the radius a constant
  return skel::mapOverlap(box, radius, skel::nearest, image);
}

using Table = std::array<double, 36>;

Table total(const skel::Vector<Table>& tables) {
  const auto join = [](Table left, const Table& right) {
    for (std::size_t k = 0; k < left.size(); ++k) left[k] += right[k];
    return left;
  };
  // CHECK: its GPU kernel is a reduction with its tree in shared memory, where a thread joins slices of
  return skel::reduce(join, tables);
}

auto rowSums(const skel::Vector<int>& starts, const skel::Vector<float>& values) {
  const auto sumOfRow = [&](std::size_t row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k];
    return sum;
  };
  // CHECK: slow on a GPU: each thread reads its own stretch of the captured variable 'values'{{.*}}reduceSegments
  return skel::map(sumOfRow, skel::indices(starts.size() - 1));
}

auto denseSums(const skel::Matrix<float>& m, const skel::Vector<float>& x) {
  const auto ofRow = [&](std::size_t row) {
    float sum = 0;
    for (std::size_t col = 0; col < m.cols(); ++col) sum += m(row, col);
    return sum;
  };
  // CHECK: slow on a GPU: each thread reads its own stretch of the captured variable 'm'
  auto sums = skel::map(ofRow, skel::indices(m.rows()));

  // Neighbouring threads read neighbouring elements here, so this is not slow.
  const auto ofColumn = [&](std::size_t col) {
    float sum = 0;
    for (std::size_t row = 0; row < m.rows(); ++row) sum += m(row, col) * x[col + row];
    return sum;
  };
  return std::pair(sums, skel::map(ofColumn, skel::indices(m.cols())));
}

template <class F> void parallelFor(std::size_t count, F f) {
  skel::forEach([f](std::size_t i) { f(i); }, skel::indices(count));
}

struct Field {
  skel::Vector<double> data;
};
struct State {
  Field density;
  Field energy;
};

void copyDensity(State& state) {
  // CHECK: 'forEach' runs the lambda at {{.*}}:[[@LINE+3]]
  // CHECK-DAG: state.density.data
  // CHECK-DAG: state.energy.data
  parallelFor(8, [&state](std::size_t i) { state.energy.data[i] = state.density.data[i]; });
}
