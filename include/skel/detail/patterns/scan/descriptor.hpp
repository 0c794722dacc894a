// `element` makes a term of each element, and `combine` joins each prefix of them in the fixed tree.
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

struct Scan {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::scan, .fusion = Fusion::last, .terms = 1};
};

struct InclusiveScan : Scan {
  static constexpr bool isInclusive = true;
};

struct ExclusiveScan : Scan {
  static constexpr bool isInclusive = false;
};

}  // namespace skel::detail::patterns
