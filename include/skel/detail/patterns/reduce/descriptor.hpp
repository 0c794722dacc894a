// `element` makes a term of each element, and `combine` joins them all in the fixed tree.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Reduce {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::reduce, .fusion = Fusion::total, .terms = 1};
};

}  // namespace skel::detail::patterns
