// Operations that are defined only under their condition. LLVM computes them anyway, and the check of the
// newest architecture's PTX finds a kernel that has lost its store over that.
// RUN: %check-program %s %t -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all
#include "Inputs/expect.hpp"

#include <climits>

using Index = std::size_t;

int main() {
  expectSame([](Index i) {
    const auto v = unsigned(i);
    unsigned sum = 0;
    for (int k = 0; k < 36; ++k) {
      const unsigned weight = k < 32 ? v & 7 : 0;
      sum += weight == 0 ? 0 : weight * (v << k);
    }
    return sum;
  });
  expectSame([](Index i) {
    unsigned sum = 0;
    for (int k = 0; k < 36; ++k) {
      const unsigned weight = k < 21 ? i & 7 : 0;
      sum += weight == 0 ? 0 : weight * unsigned(k * 100000000);
    }
    return sum;
  });
  expectSame([](Index i) {
    unsigned sum = 0;
    for (int k = 0; k < 36; ++k) {
      const unsigned weight = k < 21 ? i & 7 : 0;
      sum += weight == 0 ? 0 : weight * unsigned(int(float(k) * 1e8F));
    }
    return sum;
  });
  expectSame([](Index i) {
    const double x = double(i) * 1e7 - 3e9;
    return std::pair(x > INT_MIN && x < INT_MAX ? int(x) : 0, x >= 0 ? unsigned(x) : 7);
  });
}
