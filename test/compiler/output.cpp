// The output is the user's text with few changes, then short functions that point back at its lines.
// RUN: %skelc --report %s -o %t.cu 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: grep -v '^ *//' %t.cu | FileCheck %s
// RUN: %cxx -std=c++20 -isystem %include -Wall -Wextra -Wshadow -Wconversion -Werror -fsyntax-only -x c++ %t.cu
#include <skel/skel.hpp>

struct Settings {
  double unread[100];
  float gain;
};

float square(float x) { return x * x; }

float run(const skel::Vector<float>& v, const Settings& settings, float b) {
  // REPORT: output.cpp:[[@LINE+4]]:{{.*}} remark: 'map' runs a lambda
  // REPORT-DAG: note: each launch carries 4 bytes of the captured variable 'settings'
  // REPORT-DAG: note: each launch carries 4 bytes of the captured variable 'b'
  // CHECK: skel::map<::skel::detail::Site<0>>([&settings, &b](float x) { return settings.gain * x + b; }, v);
  const auto scaled = skel::map([&](float x) { return settings.gain * x + b; }, v);
  // REPORT: output.cpp:[[@LINE+1]]:{{.*}} remark: 'mapReduce' runs 'square' and 'std::plus<void>'
  return skel::mapReduce(square, std::plus<>{}, scaled);
}

// CHECK: void lambda_1(
// CHECK: #line 19 "{{.*}}output.cpp"
// CHECK-NEXT: mulAdd(
// CHECK: void square_2(
// CHECK: #line 12 "{{.*}}output.cpp"
// CHECK: struct body_0
// CHECK: .argBlockSize = 8,
