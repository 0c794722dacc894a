// The host kernel of filter.
#pragma once

#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/filter/descriptor.hpp>

namespace skel::detail::patterns {

template <class Body> void hostKernel(Filter /*pattern*/, const Step& step) {
  static_assert(scheduleOf<Body> == ScheduleKind::filter);
  using T = typename Body::Kept;
  const cpu::Elements<Body> elements(step);
  std::uint64_t kept = 0;
  for (std::size_t i = 0; i < step.count; ++i) {
    T value{};
    std::uint8_t passes = 0;
    elements.run(i, &value, &passes);
    // Storing a small value for nothing costs less than a branch that cannot be predicted.
    if (sizeof(T) <= 32 || passes != 0) cpu::store(step.kept, kept, value);
    kept += passes;
  }
  cpu::store(step.out, 0, kept);
}

}  // namespace skel::detail::patterns
