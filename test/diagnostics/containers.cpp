// Uses of a captured container that depend on the order of the elements are refused; the rest are reported.
// RUN: not %skelc %s -o %t.cu -- -DREFUSED 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: %skelc --report %s -o %t.cu 2>&1 | FileCheck %s --check-prefix=REPORT
// clang-format off
#include <skel/skel.hpp>

#include <vector>

using Index = std::size_t;

void uses(skel::Vector<int>& v, skel::Vector<int>& w, skel::Matrix<float>& m, std::vector<std::vector<int>>& nested) {
  const auto all = skel::indices(v.size());
#ifdef REFUSED
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { v[i] = v[i + 1]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { w[i] = v[i / 2]++; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { v[i / 2] *= 3; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { const int old = v[i / 2]; ++v[i / 3]; v[i / 2] = old + 1; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { v[i] = std::span(v).subspan(1)[i]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at other
  skel::forEach([&](Index i) { v[i] = (&v[i])[1]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at other
  skel::forEach([&](skel::Index2 p) { m(p.row, p.col) = m(p.col, p.row); }, skel::indices(3, 3));
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at other
  skel::forEach([&](Index i) { float* p = &m(i, 0); *p = *(p - m.cols()); }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at other
  skel::forEach([&](Index i) { float* p = m.row(i).data(); *p = p[m.cols()]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written in two ways
  skel::forEach([&](Index i) { v[i / 2] += 1; v[i / 3] |= 4; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: only forEach may write to a container
  skel::map([&](Index i) { return v[i] = 1; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: this follows a pointer that may lead to host memory
  skel::map([&](Index i) { return nested[i][0]; }, all);
#else
  // REPORT-DAG: note: the captured variable 'v' is read and written at the function's own index
  // REPORT-DAG: note: the captured variable 'w' is read at any index
  // REPORT-DAG: note: the captured variable 'm' is accumulated into
  // REPORT-DAG: note: the captured variable 'flat' is scattered to
  skel::forEach([&, &flat = nested[0]](Index i) { v[i] *= w[0]; m(0, i % 3) += 1; flat[i * 2] = 1; }, all);
#endif
}
