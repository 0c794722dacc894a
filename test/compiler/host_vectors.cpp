// A wide stencil is compiled for the host's vector instructions, although it is too long to be inlined by
// chance. REQUIRES: x86
// RUN: %skelc --target=cpu %s -o %t.cpp && %cxx -std=c++20 -O3 -I%include -S %t.cpp -o - | FileCheck %s
// CHECK-COUNT-40: vfmadd{{[0-9]+}}ps
#include <skel/skel.hpp>

auto convolve(const skel::Matrix<float>& picture) {
  const auto weighted = [](skel::Window2<float> w) {
    float sum = 0;
    for (int r = -4; r <= 4; ++r) {
      for (int c = -4; c <= 4; ++c) sum += static_cast<float>(9 * r + c + 50) * w(r, c);
    }
    return sum;
  };
  return skel::mapOverlap(weighted, 4, skel::nearest, picture);
}
