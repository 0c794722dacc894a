// The points-to analysis, and the passes classify-uses and remove-marks.
// RUN: %skelc --print-after=classify-uses,remove-marks %s -o %t.cu 2>&1 | FileCheck %s
#include <skel/skel.hpp>

auto followsChoices(const skel::Vector<float>& a, const skel::Vector<float>& b,
                    const skel::Vector<int>& keys) {
  // CHECK-LABEL: after classify-uses: {{.*}}followsChoices
  // CHECK: points to the elements of the captured variable '{{[ab]}}' at 0 + 4n or the elements of the captured
  // CHECK-DAG: use: the captured variable 'a' is read at any index
  // CHECK-DAG: use: the captured variable 'b' is read at any index
  return skel::map([&](int key) { return (key % 2 == 0 ? a : b)[key]; }, keys);
}

void ownIndexAndScatter(const skel::Vector<int>& to, skel::Vector<int>& out) {
  // CHECK-LABEL: after classify-uses: {{.*}}ownIndexAndScatter
  // CHECK: @skelElement
  // CHECK-DAG: use: the captured variable 'to' is read at its own index
  // CHECK-DAG: use: the captured variable 'out' is stored to at any index
  // CHECK-LABEL: after remove-marks:
  // CHECK-NOT: @skelElement
  skel::forEach([&](std::size_t i) { out[to[i]] = 1; }, skel::indices(to.size()));
}

auto ownCell(const skel::Matrix<float>& m) {
  // CHECK-LABEL: after classify-uses: {{.*}}ownCell
  // CHECK: use: the captured variable 'm' is read at its own cell
  return skel::map([&](skel::Index2 at) { return m(at.row, at.col); }, skel::indices(m.rows(), m.cols()));
}

void ownRowByLoopBounds(skel::Matrix<float>& m) {
  // CHECK-LABEL: after classify-uses: {{.*}}ownRowByLoopBounds
  // CHECK-NOT: fails:
  // CHECK: use: the captured variable 'm' is stored to at its own row
  const auto doubleRow = [&](std::size_t i) {
    for (float& x : m.row(i)) x *= 2;
  };
  skel::forEach(doubleRow, skel::indices(m.rows()));
}

void ownRowByTest(skel::Matrix<float>& m, int k) {
  // CHECK-LABEL: after classify-uses: {{.*}}ownRowByTest
  // CHECK: fails: this leaves the function's own row
  // CHECK: use: the captured variable 'm' is stored to at its own row
  skel::forEach([&](std::size_t i) { m.row(i).begin()[k] *= 2; }, skel::indices(m.rows()));
}

struct Table {
  int size;
  float values[4];
};

auto keepsMarksOnCapturedArrays(const Table& table, const skel::Vector<int>& keys) {
  // CHECK-LABEL: after remove-marks: {{.*}}keepsMarksOnCapturedArrays
  // CHECK: @skel.array({{.*}} points to the captured variable 'table' at 4 in the array [4, 20)
  return skel::map([&](int key) { return table.values[key]; }, keys);
}
