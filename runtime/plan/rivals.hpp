// Tests, before a call that works in place, that no element's function touches what another's writes.
#pragma once

#include "plan/call_formula.hpp"

namespace skel::detail {

class RivalTests {
 public:
  /// Throws if they may collide. Returns whether it has shown that even their accumulations stay apart.
  bool run(const Call& call);

 private:
  /// Only passed tests are kept.
  CacheOf<bool> areApart_;
};

}  // namespace skel::detail
