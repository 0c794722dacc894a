// Uses of a captured container that depend on the order of the elements are refused; the rest are reported.
// RUN: not %skelc %s -o %t.cu -- -DREFUSED 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: %skelc --report %s -o %t.cu 2>&1 | FileCheck %s --check-prefix=REPORT --implicit-check-not=warning:
// clang-format off
#include <skel/skel.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

using Index = std::size_t;

// CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: not supported: reading and writing the captured variable 'w' in a function that is recursive
void countDown(skel::Vector<int>& c, Index i) { if (i != 0) countDown(c, i / 2), ++c[i], countDown(c, i / 3); }

void uses(skel::Vector<int>& v, skel::Vector<int>& w, skel::Matrix<float>& m, std::vector<std::vector<int>>& nested) {
  const auto all = skel::indices(v.size());
#ifdef REFUSED
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at what may be other
  skel::forEach([&](Index i) { v[i] = v[i + 1]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at what may be other
  skel::forEach([&](Index i) { w[i] = v[i / 2]++; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+2]]:{{.*}} error: the captured variable 'v' hands out places
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} note: group the elements with skel::sortBy
  skel::forEach([&](int key) { m(0, v[key]++) = 1; }, w);
  int next = 0;
  // CHECK-DAG: containers.cpp:[[@LINE+2]]:{{.*}} error: a user function cannot write to the captured variable 'next'
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} note: collect the elements with skel::filter
  skel::forEach([&](int x) { if (x != 0) w[next++] = x; }, v);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is updated here, and not by an accumulation
  skel::forEach([&](Index i) { v[i / 2] *= 3; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at what may be other
  skel::forEach([&](Index i) { const int old = v[i / 2]; ++v[i / 3]; v[i / 2] = old + 1; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at what may be other
  skel::forEach([&](Index i) { v[i] = std::span(v).subspan(1)[i]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written here and read at what may be other
  skel::forEach([&](Index i) { v[i] = (&v[i])[1]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at what may be other
  skel::forEach([&](skel::Index2 p) { m(p.row, p.col) = m(p.col, p.row); }, skel::indices(3, 3));
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at what may be other
  skel::forEach([&](Index i) { float* p = &m(i, 0); *p = *(p - m.cols()); }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at what may be other
  skel::forEach([&](Index i) { float* p = m.row(i).data(); *p = p[m.cols()]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'v' is written in two ways
  skel::forEach([&](Index i) { v[i / 2] += 1; v[i / 3] |= 4; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: only forEach may write to a container
  skel::map([&](Index i) { return v[i] = 1; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: this follows a pointer that an element holds
  skel::map([&](Index i) { return nested[i][0]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at what may be other
  skel::forEach([&](Index i) { float* p = &m.row(i).front(); *p = p[2 * m.cols()]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written here and read at what may be other
  skel::forEach([&](Index i) { const auto p = m.row(i).begin(); *p = p[m.cols()]; }, all);
  // CHECK-DAG: containers.cpp:[[@LINE+1]]:{{.*}} error: the captured variable 'm' is written in two ways
  skel::forEach([&](Index i) { m(0, i / 2) = std::min(m(0, i / 2), 1.F); m(1, i / 2) = std::fmin(m(1, i / 2), 2.F); }, all);
  skel::forEach([&](Index i) { countDown(w, i); }, all);
#else
  // REPORT-DAG: containers.cpp:[[@LINE+1]]:{{.*}} warning: this stores into the lambda's own copy of the captured variable 'v'
  skel::forEach([v](Index i) mutable { v[i] = 1; }, all);
  skel::forEach([view = std::span(v)](Index i) { view[i] = 1; }, all);
  // REPORT-DAG: note: the captured variable 'v' is read and written at the function's own index
  // REPORT-DAG: note: the captured variable 'w' is read at [0], so every device gets all that these reach
  // REPORT-DAG: note: the captured variable 'm' is accumulated into
  // REPORT-DAG: note: the captured variable 'flat' is scattered to
  skel::forEach([&, &flat = nested[0]](Index i) { v[i] *= w[0]; m(0, i % 3) += 1; flat[i * 2] = 1; }, all);
  // REPORT-DAG: note: the captured variable 'sums' is read at the function's own index
  skel::map([&sums = m](Index i) { const auto r = sums.row(i); return std::accumulate(r.begin() + 1, r.end(), r.back()); }, all);
  // REPORT-DAG: note: the captured variable 'peaks' is read at the function's own index
  skel::map([&peaks = m](Index i) { return *std::ranges::max_element(peaks.row(i)) + peaks.row(i)[i % 3]; }, all);
  // REPORT-DAG: note: the captured variable 'back' is read at the function's own index
  skel::map([&back = m](Index i) { const auto r = back.row(i); return std::accumulate(r.rbegin(), r.rend(), 0.F); }, all);
  // REPORT-DAG: note: the captured variable 'filled' is read and written at the function's own index
  skel::forEach([&filled = m](Index i) { const auto r = filled.row(i); std::fill(r.begin(), r.end(), 0); r[i % 3] += 1; }, all);
  // REPORT-DAG: note: the captured variable 'rows' is updated in place at {{.*}}, so a device gets what its own indices reach
  // REPORT-DAG: note: each call first tests that no element's function touches what another's writes
  skel::forEach([&rows = m](Index i) { float* p = &rows.row(i).front(); *p = p[8]; }, all);
  // REPORT-DAG: note: the captured variable 'line' is read at [i - 1], [i + 1], so a device gets what its own indices reach
  skel::map([&line = v](Index i) { return i == 0 ? 0 : line[i - 1] + line[i + 1]; }, all);
  // REPORT-DAG: note: the captured variable 'x' is read at subscripts that are read from memory, so a device gets the span
  skel::map([&x = v](int k) { return x[k]; }, w);
  // REPORT-DAG: note: the captured variable 'picked' is read at subscripts that are read from memory, so a device gets the span
  skel::map([&picked = v, otherwise = w[0]](int k) { return k > 3 ? picked[k] : otherwise; }, w);
  // REPORT-DAG: note: the captured variable 'table' is read at any index, so every device may get all of it
  skel::map([&table = v](float x) { return table[int(x)]; }, m);
#endif
}
