// One level of the fixed tree along each row. The Uniform is an Axis, `element` converts one element, and the
// subtrees go to the step's last operand.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Rows {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::map, .cost = ElementCost::heavy, .terms = 1, .kernelsReadUniform = true};
};

}  // namespace skel::detail::patterns
