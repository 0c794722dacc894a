// The Uniform is a Pairs. `element` takes one element of each row, and `combine` folds the terms into the
// step's last operand.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Pairs {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::map, .cost = ElementCost::heavy, .terms = 1, .kernelsReadUniform = true};
};

}  // namespace skel::detail::patterns
