// Some levels of the fixed tree along each row, or down each column. The Uniform is an Axis, `element` makes
// the term of one element, and the subtrees go to the step's last operand.
//
// The step does not have the Body's operands. The argument block points to them, from the Body's
// `sourcesOffset` on if it is fused, and else through the Axis.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Lines {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::map,
                                         .fusion = Fusion::lines,
                                         .cost = ElementCost::heavy,
                                         .terms = 1,
                                         .kernelsReadUniform = true};
};

struct Rows : Lines {};
struct Columns : Lines {};

}  // namespace skel::detail::patterns
