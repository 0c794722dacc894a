// The passes that find accumulations, and the cache in shared memory that a GPU block accumulates into.
// RUN: %skelc --print-after=inline-container-users,split-updates,make-atomic,lay-out-arguments %s -o %t.cu 2>&1 \
// RUN:   | FileCheck %s
// RUN: grep -v '^ *//' %t.cu | FileCheck %s --check-prefix=CODE
#include <skel/skel.hpp>

void histogram(skel::Vector<int>& counts, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after inline-container-users: {{.*}}histogram
  // CHECK-LABEL: after split-updates:
  // CHECK: store i32
  // CHECK-LABEL: after make-atomic:
  // CHECK: call void @skel.accumulate.add.i32(ptr {{.*}}, i32 1)
  // CHECK-NOT: store
  // CHECK-LABEL: after lay-out-arguments:
  // CHECK: use: the captured variable 'counts' is accumulated into at any index
  // CHECK-NEXT: add of u32 at 0
  // CHECK: the end of the captured variable 'counts', for its cache
  // CODE: accumulate<Accumulation::add, u32, lambda_1_cache0>({{.*}}, 1u)
  skel::forEach([&](int key) { ++counts[key]; }, keys);
}

void sharesTheCache(skel::Vector<int>& low, skel::Vector<int>& high, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after make-atomic: {{.*}}sharesTheCache
  // CHECK: @skel.accumulate.signedMin.i32
  // CHECK: @skel.accumulate.signedMax.i32
  // CHECK-LABEL: after lay-out-arguments:
  // CHECK: the end of the captured variable 'low', for its cache
  // CHECK: the end of the captured variable 'high', for its cache
  // CODE: accumulate<Accumulation::signedMin, u32, lambda_2_cache0>(
  // CODE: accumulate<Accumulation::signedMax, u32, lambda_2_cache1>(
  const auto extend = [&](int key) {
    low[key % 8] = std::min(low[key % 8], key);
    high[key % 8] = std::max(high[key % 8], key);
  };
  skel::forEach(extend, keys);
}

struct Pair {
  int count;
  int sum;
};

Pair operator+(Pair a, Pair b) { return {a.count + b.count, a.sum + b.sum}; }

void splitsSmallStructs(skel::Vector<Pair>& pairs, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after inline-container-users: {{.*}}splitsSmallStructs
  // CHECK: store i64
  // CHECK-LABEL: after split-updates:
  // CHECK-COUNT-2: store i32
  // CHECK-LABEL: after make-atomic:
  // CHECK-COUNT-2: call void @skel.accumulate.add.i32
  // CHECK-NOT: store
  // CHECK-LABEL: after lay-out-arguments:
  skel::forEach([&](int key) { pairs[key] = pairs[key] + Pair{1, key}; }, keys);
}

void ownElementsNeedNoAtomics(skel::Vector<int>& c) {
  // CHECK-LABEL: after make-atomic: {{.*}}ownElementsNeedNoAtomics
  // CHECK-NOT: skel.accumulate
  // CHECK: use: the captured variable 'c' is stored to at its own index
  // CHECK-NOT: its cache
  skel::forEach([&](std::size_t i) { c[i] += 2; }, skel::indices(c.size()));
}
