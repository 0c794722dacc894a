// A pattern with three functions and two outputs.
#pragma once

#include <skel/detail/contract/body.hpp>
#include <skel/detail/patterns/map/descriptor.hpp>

namespace skel::detail::patterns {

struct Branch {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::map};
};

/// A Body of Branch as one of Map, for both kinds of kernel.
template <class Body> struct BranchAsMap : Body {
  using Pattern = Map;

  template <class T> SKEL_INLINE static void element(const Context& context, const T* input, T* left,
                                                     T* right) {
    T forLeft{};
    T forRight{};
    Body::element(context, input, &forLeft, &forRight);
    Body::left(context, &forLeft, left);
    Body::right(context, &forRight, right);
  }
};

}  // namespace skel::detail::patterns
