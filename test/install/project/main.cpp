// lint flags: -Icore -DTEXT='""'
#include <core.h>

#include <cstdio>

int one();
int two();
extern "C" int four();

int main() {
  std::printf("sum %zu, %s, %d on %zu devices\n", weightedSum(), TEXT, one() + two() + four(), deviceCount());
}
