// The steps that find calls, group and chain them, and plan their kernels.
// RUN: %skelc --print-after=find-calls,find-groups,guess-chains,plan-fusion %s -o %t.cu 2>&1 | FileCheck %s
#include <skel/skel.hpp>

#include <functional>

// CHECK-LABEL: after find-calls:
// CHECK: site 0: map on line [[@LINE+6]]
// CHECK-NEXT: Map: ScheduleKind::map, Fusion::element
// CHECK: Reduce: ScheduleKind::reduce, Fusion::total
// CHECK-NEXT: element calls lambda, argument 0
// CHECK-NEXT: combine calls std::plus<{{.*}}>, argument 1
double sumOfSquares(const skel::Vector<float>& values) {
  const auto halves = skel::map([](float x) { return x / 2; }, values);
  return skel::mapReduce([](float x) { return double(x) * x; }, std::plus<>(), halves);
}

// CHECK: ExclusiveScan: ScheduleKind::scan, Fusion::last
// CHECK-NEXT: element calls skel::detail::Identity{{$}}
// CHECK-NEXT: combine calls std::plus<{{.*}}>, argument 0
skel::Vector<int> offsets(skel::Vector<int>& lengths) {
  skel::forEach([](int& length) { ++length; }, lengths);
  return skel::exclusiveScan(std::plus<>(), lengths, 0);
}

// CHECK-LABEL: after find-groups:
// CHECK-NEXT: group 0:
// CHECK-NEXT: : map, with a private result
// CHECK-NEXT: : mapReduce
// CHECK-NEXT: group 1:
// CHECK-NEXT: : forEach
// CHECK-NEXT: : exclusiveScan

// CHECK-LABEL: after guess-chains:
// CHECK-NEXT: chain 0:
// CHECK-NEXT: s1 = map(s0), a temporary
// CHECK-NEXT: : mapReduce(s1)
// CHECK-NEXT: chain 1:
// CHECK-NEXT: : forEach(s0)
// CHECK-NEXT: s1 = exclusiveScan(s0)

// CHECK-LABEL: after plan-fusion:
// CHECK-NEXT: kernel: calls 0 to 1 as Reduce
// CHECK-NEXT: 4-byte elements: loaded
// CHECK-NEXT: 4-byte elements: in registers
// CHECK-LABEL: after plan-fusion:
// CHECK-NEXT: call 1 starts anew: its kernel cannot also store its input
