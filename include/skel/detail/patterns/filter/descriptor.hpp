// The terms of `element` are the Body's `Kept` and whether to keep it. The Accumulator is the number kept.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Filter {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::filter, .fusion = Fusion::last, .terms = 2};
};

}  // namespace skel::detail::patterns
