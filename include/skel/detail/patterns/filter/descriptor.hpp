// Keeps the elements that pass. The Accumulator is the number kept.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

/// The terms of `element` are the Body's `Kept` and whether to keep it.
struct Filter {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::filter, .fusion = Fusion::last, .terms = 2};
};

/// The operands themselves are kept, each in an array of its own. The term says whether to keep them.
struct FilterOperands {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::filter, .terms = 1};
};

}  // namespace skel::detail::patterns
