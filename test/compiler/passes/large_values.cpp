// The passes for wide windows and large values: unroll-loops, batch-window-loops and order-stores.
// RUN: %skelc --print-after=flatten,unroll-loops,batch-window-loops,order-stores %s -o %t.cu 2>&1 | FileCheck %s
#include <skel/skel.hpp>

#include <array>

auto batchesLoopsOfUnknownLength(const skel::Vector<float>& v, int radius) {
  // CHECK-LABEL: after unroll-loops: {{.*}}batchesLoopsOfUnknownLength
  // CHECK: fadd
  // CHECK-NOT: fadd
  // CHECK-LABEL: after batch-window-loops:
  // CHECK-COUNT-4: fadd
  // CHECK-LABEL: after order-stores:
  const auto box = [radius](skel::Window<float> w) {
    float sum = 0;
    for (int d = -radius; d <= radius; ++d) sum += w(d);
    return sum;
  };
  return skel::mapOverlap(box, radius, skel::nearest, v);
}

using Powers = std::array<float, 80>;

auto storesPartsAsTheyAreMade(const skel::Vector<float>& v) {
  // CHECK-LABEL: after unroll-loops: {{.*}}storesPartsAsTheyAreMade
  // CHECK-NOT: phi
  // CHECK-LABEL: after order-stores:
  // CHECK-NOT: alloca
  // CHECK: store float
  // CHECK: fmul
  const auto powers = [](float x) {
    Powers all;
    float power = x;
    for (float& each : all) each = power *= x;
    return all;
  };
  return skel::map(powers, v);
}
