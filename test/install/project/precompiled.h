#pragma once

#include <climits>

// No source includes this, and the flag is one that CMake keeps in no property.
static_assert(CHAR_MIN == 0);
