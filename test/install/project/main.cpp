// lint flags: -Icore -DTEXT='""' -include precompiled.h -funsigned-char
#include <core.h>

#include <cstdio>

static_assert(hasEveryFlag);

int one();
int two();
extern "C" int four();

int main() {
  std::printf("sum %zu, %s, %d on %zu devices\n", weightedSum(), TEXT, one() + two() + four(), deviceCount());
}
