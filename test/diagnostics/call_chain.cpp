// A refusal gives the line, each call on the way from the skeleton, and a way out.
// RUN: not %skelc %s -o %t.cu 2>&1 | FileCheck %s --strict-whitespace
#include <skel/skel.hpp>

int evaluations = 0;

// CHECK: call_chain.cpp:[[@LINE+3]]:16: error: a user function cannot write to the global 'evaluations'
// CHECK-NEXT: {{^}}void count() { ++evaluations; }
// CHECK-NEXT: {{^}}               ^
void count() { ++evaluations; }

int descend(int depth) {
  // CHECK-NEXT: call_chain.cpp:[[@LINE+1]]:19: note: 'count' is called here
  if (depth == 0) count();
  return depth == 0 ? 0 : descend(depth - 1) * depth % 5;
}

int main() {
  // CHECK: call_chain.cpp:[[@LINE+3]]:32: note: 'descend' is called here
  // CHECK: call_chain.cpp:[[@LINE+2]]:3: note: in a function given to 'map' here
  // CHECK: note: return the values and combine them with skel::reduce
  skel::map([](int x) { return descend(x); }, skel::Vector<int>(1));
}
