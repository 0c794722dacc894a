// Several steps of a stencil in one pass: a map over indices whose Uniform is a RepeatedStencil
// (contract/uniforms.hpp).
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Steps {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::map};
};

}  // namespace skel::detail::patterns
