// One result, or one effect, for each element.
#pragma once

#include <skel/detail/patterns/reduce/descriptor.hpp>

namespace skel::detail::patterns {

struct Map {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::map, .fusion = Fusion::element};
  using WithSums = Reduce;
};

}  // namespace skel::detail::patterns
