// `element` only names the types of the keys and of any values. The Uniform is a SortOrder, and the steps are
// described by a SortStep (contract/sorting.hpp).
#pragma once

#include <skel/detail/contract/pattern.hpp>

namespace skel::detail::patterns {

/// The Body's `less(context, a, b, result)` compares two keys.
struct Sort {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::sort, .kernelsReadUniform = true};
};

/// The keys are unsigned integers or floating-point numbers.
struct SortNumbers : Sort {
  static constexpr bool isSigned = false;
};

struct SortSignedNumbers : Sort {
  static constexpr bool isSigned = true;
};

}  // namespace skel::detail::patterns
