// The user's own names and overloads keep their meaning, also when nvcc compiles the whole file.
// REQUIRES: nvcc
// RUN: %cxx -std=c++20 -I%include %s -o %t.plain && %t.plain > %t.want
// RUN: %skelc %s -o %t.cu
// RUN: %nvcc $(%skelc --cflags) -Werror all-warnings %t.cu $(%skelc --libs) -o %t && %t | diff %t.want -
// RUN: %check-program %s %t.split && %t.split | diff %t.want -
#include <skel/skel.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

struct float3 {
  double x;
  explicit float3(double x) : x(x) {}
};
int min(int a, int b) { return 100 * a + b; }
float rsqrt(float x) { return x + 1; }
int threadIdx = 7;

namespace numbers {
using namespace std;
float larger(float a, float b) { return max(a, b); }
}  // namespace numbers

template <class T> int lesser(T a, T b) { return min(a, b); }

int main(int count, char**) {
  float (*const chosen)(float) = count > 0 ? rsqrt : sqrtf;
  const skel::Vector<float3> v(3, float3(2));
  const auto all = skel::map([](float3 p) { return min(int(p.x), threadIdx) + std::min(1, 2); }, v);
  std::printf("%d %g %d\n", all[0], skel::map(chosen, skel::Vector<float>{4})[0], lesser(1, 2));
  std::printf("%g %a %a %g\n", double(abs(-2.5)), double(sqrt(2.F)), double(::exp(1.F)),
              numbers::larger(NAN, 1));
}
