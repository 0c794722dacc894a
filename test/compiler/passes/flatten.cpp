// The passes that inline and unroll: flatten, unroll-loops and inline-container-users.
// RUN: %skelc --print-after=flatten,unroll-loops,inline-container-users %s -o %t.cu 2>&1 | FileCheck %s
#include <skel/skel.hpp>

float triple(float x) { return 3 * x; }

// CHECK-LABEL: after flatten: {{.*}}inlinesHelpers
// CHECK-NOT: triple
// CHECK: fmul float {{.*}}3.0
// CHECK-NOT: triple
auto inlinesHelpers(const skel::Vector<float>& v) {
  return skel::map([](float x) { return triple(x); }, v);
}

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// CHECK-LABEL: after flatten: {{.*}}keepsRecursion
// CHECK: call {{.*}}fibonacci
// CHECK-LABEL: after unroll-loops:
// CHECK: define {{.*}}fibonacci
auto keepsRecursion(const skel::Vector<int>& v) {
  return skel::map([](int n) { return fibonacci(n); }, v);
}

#define TIMES_4(code) code code code code

auto unrollsWindowLoops(const skel::Vector<float>& v) {
  // The body is too long for LLVM to unroll the loop by itself.
  // CHECK-LABEL: after flatten: {{.*}}unrollsWindowLoops
  // CHECK: phi i32
  // CHECK-LABEL: after unroll-loops:
  // CHECK-NOT: phi i32
  // CHECK-LABEL: after inline-container-users:
  const auto smooth = [](skel::Window<float> w) {
    float sum = 0;
    for (int d = -2; d <= 2; ++d) {
      sum += w(d);
      TIMES_4(TIMES_4(TIMES_4(sum = sum * sum + 1;)))
    }
    return sum;
  };
  return skel::mapOverlap(smooth, 2, skel::nearest, v);
}

void longUpdate(skel::Vector<float>& c, std::size_t i) {
  float x = c[i];
  TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(x = x * x + 1;)))))
  c[i] = x;
}

void inlinesLongUsersOfContainers(skel::Vector<float>& c) {
  // CHECK-LABEL: after flatten: {{.*}}inlinesLongUsersOfContainers
  // CHECK-LABEL: after unroll-loops:
  // CHECK: call {{.*}}longUpdate
  // CHECK-LABEL: after inline-container-users:
  // CHECK-NOT: longUpdate
  // CHECK: store float
  skel::forEach([&](std::size_t i) { longUpdate(c, i); }, skel::indices(c.size()));
}
