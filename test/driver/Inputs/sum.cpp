#include <skel/skel.hpp>

#include "sum.h"

#include <cstddef>
#include <cstdio>
#include <functional>

int main() {
  const auto sum =
      skel::mapReduce([](std::size_t i) { return factor * i; }, std::plus<>{}, skel::indices(100));
  std::printf("sum %zu on %zu\n", sum, skel::devices().size());
}
