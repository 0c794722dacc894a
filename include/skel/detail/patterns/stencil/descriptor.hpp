// A map over indices whose Uniform is a Stencil (contract/uniforms.hpp).
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Stencil {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::map, .fusion = Fusion::window};
};

}  // namespace skel::detail::patterns
