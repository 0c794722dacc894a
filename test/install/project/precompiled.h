#pragma once

#include <climits>

// No source includes this file, and CMake keeps -funsigned-char in no property.
inline constexpr bool hasEveryFlag = CHAR_MIN == 0;
