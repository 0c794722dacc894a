// These optimisations change no result, so only a GPU's timing would miss them: the pass batch-loads, aligned
// loads and two-dimensional indices.
// RUN: %skelc --print-after=batch-loads %s -o %t.cu 2>&1 | FileCheck %s
// RUN: grep -v '^ *//' %t.cu | FileCheck %s --check-prefix=CODE
#include <skel/skel.hpp>

#include <cmath>

auto batchesSlowLoops(const skel::Vector<float>& others, const skel::Vector<float>& v) {
  // CHECK-LABEL: after batch-loads: {{.*}}batchesSlowLoops
  // CHECK-NOT: @llvm.sqrt
  // CHECK-COUNT-8: load float{{.*}}!skel.batched
  // CHECK-NOT: fdiv
  // CHECK-COUNT-8: @llvm.sqrt
  // CHECK-COUNT-8: fdiv
  // CODE: takeRoots({{([a-z0-9_]+, ){7}[a-z0-9_]+}})
  const auto potential = [&](float x) {
    float sum = 0;
    for (const float other : others) sum += 1 / std::sqrt(other + x);
    return sum;
  };
  return skel::map(potential, v);
}

auto leavesQuickLoops(const skel::Vector<float>& others, const skel::Vector<float>& v) {
  // CHECK-LABEL: after batch-loads: {{.*}}leavesQuickLoops
  // CHECK-NOT: skel.batched
  // CHECK: use:
  const auto sum = [&](float x) {
    for (const float other : others) x += other;
    return x;
  };
  return skel::map(sum, v);
}

struct alignas(16) Quad {
  float x, y, z, w;
};

auto saysThatLoadsAreAligned(const skel::Vector<Quad>& quads, const skel::Vector<int>& keys) {
  // nvcc then loads all members with one instruction.
  // CODE: load<float>(aligned<16>(
  return skel::map([&](int k) { return quads[k].x + quads[k].y + quads[k].z + quads[k].w; }, keys);
}

auto takesCoordinatesFromTheKernel(std::size_t rows, std::size_t cols) {
  // The kernel knows the row and the column, so the function need not divide its flat index.
  // CODE: frame.position<1>(
  // CODE-SAME: frame.position<0>(
  return skel::map([](skel::Index2 at) { return at.row ^ at.col; }, skel::indices(rows, cols));
}

auto findsTheInteriorBehindASwitch(const skel::Vector<float>& u) {
  // CODE: frame.isInterior
  return skel::map([&](std::size_t i) { return i % 640 == 0 || i % 640 == 639 ? 0 : u[i - 1] + u[i + 1]; },
                   skel::indices(u.size()));
}
