// A reduction under a name that skelc has never seen.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct FoldPairs {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::reduce, .fusion = Fusion::total, .terms = 1};
};

}  // namespace skel::detail::patterns
