// The pass contract.
// RUN: %skelc --print-after=contract %s -o %t.cu 2>&1 | FileCheck %s
// RUN: %skelc --print-after=contract %s -o %t.cu -- -ffp-contract=off 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=fmuladd --implicit-check-not=skel.released
// OFF: fmul float
#include <skel/skel.hpp>

using Floats = skel::Vector<float>;

auto fusesAcrossStatements(const Floats& a, const Floats& b) {
  // CHECK-LABEL: after contract: {{.*}}fusesAcrossStatements
  // CHECK: fneg float
  // CHECK-NEXT: @llvm.fmuladd.f32
  // CHECK-NOT: fmul float
  const auto remainder = [](float x, float y) {
    const float product = x * y;
    return x - product;
  };
  return skel::zipWith(remainder, a, b);
}

auto keepsProductsThatAreNeeded(const Floats& a, const Floats& b) {
  // CHECK-LABEL: after contract: {{.*}}keepsProductsThatAreNeeded
  // CHECK: fmul float
  // CHECK-NOT: fmuladd
  return skel::zipWith([](float x, float y) { return (x * y + 1) / (x * y); }, a, b);
}

auto releasesProductsThatFeedASum(const skel::Matrix<float>& a, const skel::Matrix<float>& b) {
  // CHECK-LABEL: after contract: {{.*}}releasesProductsThatFeedASum
  // CHECK: fmul float {{.*}}!skel.released
  return skel::allPairs([](float x, float y) { return x * y; }, std::plus<>{}, a, b);
}
