// --report says what is fused, and why the rest is not.
// RUN: %skelc --report %s -o %t.cu 2>&1 | FileCheck %s
// RUN: %skelc --report --no-fuse %s -o %t.cu 2>&1 | not grep 'is fused'
// clang-format off
#include <skel/skel.hpp>

#include <cstdio>
#include <functional>

void tick();

long calls(skel::Vector<long>& v) {
  const std::plus<> add;
  const auto a = skel::map(std::negate<>{}, v);
  // CHECK: fusion.cpp:[[@LINE+1]]:{{.*}} note: it is fused with 'map' on line [[@LINE-1]]
  const long sum = skel::reduce(add, a);
  // CHECK: note: it is not fused with 'reduce' on line [[@LINE-1]]: it uses 'sum', which gets its value after the first
  const long more = skel::mapReduce([sum](long x) { return x + sum; }, add, v);
  // CHECK: fusion.cpp:[[@LINE+1]]:{{.*}} note: it is not fused with 'mapReduce' {{.*}}: 'tick' may run between them
  tick();
  const auto b = skel::map([](long x) { return std::printf("%ld", x), x; }, v);
  // CHECK: note: it is not fused with 'map' on line [[@LINE-1]]: a function prints
  return more + skel::reduce(add, b);
}
