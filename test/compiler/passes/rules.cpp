// The pass check-rules, after which an entry with a refusal goes no further.
// RUN: not %skelc --print-after=check-rules,guard-bounds %s -o %t.cu 2> %t.log
// RUN: FileCheck %s < %t.log
#include <skel/skel.hpp>

int undefined(int);

auto refusesStops(const skel::Vector<int>& v) {
  // CHECK-LABEL: after check-rules: {{.*}}refusesStops
  // CHECK: @skel.stop({{.*}} refused: {{.*}}undefined
  // CHECK: refusal: line [[@LINE+2]]: {{.*}}undefined
  // CHECK-NOT: after guard-bounds
  return skel::map([](int x) { return undefined(x); }, v);
}

void refusesWritesToCaptures(const skel::Vector<int>& v, int& last) {
  // CHECK-LABEL: after check-rules: {{.*}}refusesWritesToCaptures
  // CHECK: refusal: line [[@LINE+2]]: a user function cannot write to the captured variable 'last'
  // CHECK-NOT: after guard-bounds
  skel::forEach([&](int x) { last = x; }, v);
}

int onlyIf(bool calls, int x) { return calls ? undefined(x) : x; }

auto acceptsUnreachableStops(const skel::Vector<int>& v) {
  // CHECK-LABEL: after check-rules: {{.*}}acceptsUnreachableStops
  // CHECK-NOT: refus
  // CHECK: after guard-bounds
  return skel::map([](int x) { return onlyIf(false, x); }, v);
}
