// Checks a rule about locks in every build. A check costs a load and a branch, and a broken rule would
// otherwise show as a rare race or a deadlock.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace skel::detail {

inline void assertLockRule(bool holds, const char* rule) {
  if (holds) [[likely]]
    return;
  std::fprintf(stderr, "skel: internal error: %s\n", rule);
  std::abort();
}

}  // namespace skel::detail
