// Each call that is not valid gets one error on its line, and one static_assert in the plain build.
// RUN: not %skelc %s -o %t.cu -- -ferror-limit=0 2> %t.log
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=include/skel < %t.log
// RUN: not %cxx -std=c++20 -I%include -DPLAIN -fsyntax-only %s 2>&1 | grep error: > %t.plain
// RUN: count 25 < %t.plain && not grep -v "static.assert" %t.plain
// lint: does not compile
// clang-format off
#include <skel/skel.hpp>

#include <list>

struct Point { float x, y; };

void slips(skel::Vector<float> x, const skel::Vector<float> y, skel::Matrix<float> m, skel::Vector<Point> points, float* raw) {
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: this argument is no input; the function comes first
  skel::map(x, [](float a) { return a; });
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: this argument is no input; the function comes first
  skel::reduce(x, std::plus<>{});
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: an input must be contiguous
  skel::zipWith([](auto a, auto b) { return a + b; }, x, std::list<float>{});
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: a pointer or iterator is no input
  skel::scan(std::plus<>{}, raw);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: a number is no input; skel::indices(n)
  skel::forEach([&](int i) { x[i] = 0; }, 9);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: skel::into(out) must be the last argument
  skel::zipWith(std::plus<>{}, skel::into(x), y, y);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function has more parameters {{.*}} skel::zipWith
  skel::map([](float a, Point b) { return a + b.x; }, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function has more parameters
  skel::mapReduce([](auto a, auto b) { return a * b; }, std::plus<>{}, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: indices of several dimensions are one argument
  skel::forEach([&](int r, int c) { m(r, c) = 0; }, skel::indices(3, 3));
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function has fewer parameters
  skel::zipWith([](float a) { return a; }, x, y);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function takes an element by a reference that is not const
  skel::forEach([](float& a) { a = 0; }, y);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function cannot be called with one element
  skel::map([](float a) { return a; }, points, skel::into(x));
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function returns nothing; use skel::forEach
  skel::map([](float) {}, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: an input stands where the start value belongs
  skel::zipWithReduce([](float a, float b, float c) { return a * b * c; }, std::plus<>{}, x, y, y);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the operator must take two elements
  skel::reduce([](float a) { return a; }, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the operator must take two elements
  skel::reduceByKey(std::plus<>{}, x, points);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: skel::into needs something that can be written
  skel::map([](float a) { return a; }, x, skel::into(y));
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function's result does not convert
  skel::map([](float a) { return a; }, x, skel::into(points));
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function must return whether an element is kept
  skel::filter([](Point p) { return p; }, points);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function must take a skel::Window
  skel::mapOverlap([](skel::Window<float> w) { return w(0); }, 1, skel::wrap, m);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the edge follows the radius
  skel::mapOverlap([](skel::Window<float> w) { return w(0); }, 1, 0.F, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function must return the input's element type
  (void)skel::iterate([](skel::Window<float> w) { return w(0) * 0.5; }, 1, skel::wrap, x, 3);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the keys cannot be compared; {{.*}} skel::sortBy
  (void)skel::sort([](Point p) { return p.x; }, points);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: reduceRows and reduceCols take a skel::Matrix
  skel::reduceRows(std::plus<>{}, x);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: the function must take two rows
  skel::allPairs([](float a, float b) { return a * b; }, m, m);
#ifndef PLAIN
  // CHECK-DAG: mistakes.cpp:[[@LINE+2]]:{{.*}} error: no matching function for call to 'map'
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} note: a skeleton takes its functions, then
  skel::map([](float a, float b) { return a + b; }, x, y);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: no member named 'z'
  skel::map([](auto p) { return p.z; }, points);
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} error: a container's element must be trivially destructible
  skel::map([](float a) { return std::to_string(a); }, x);
#endif
}
