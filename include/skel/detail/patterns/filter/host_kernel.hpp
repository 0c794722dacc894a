// The host kernel of filter.
#pragma once

#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/filter/kept.hpp>

#include <array>

namespace skel::detail::patterns {

template <class Body> void hostKernel(Filter /*pattern*/, const Step& step) {
  static_assert(scheduleOf<Body> == ScheduleKind::filter);
  using T = typename Body::Kept;
  const cpu::Elements<Body> elements(step);
  std::array<void*, keptArrays<T>> arrays{};
  for (unsigned k = 0; k < keptArrays<T>; ++k) arrays[k] = step.kept[k];
  std::uint64_t kept = 0;
  for (std::size_t i = 0; i < step.count; ++i) {
    T value{};
    std::uint8_t passes = 0;
    elements.run(i, &value, &passes);
    // Storing a small value for nothing costs less than a branch that cannot be predicted.
    if (sizeof(T) <= 32 || passes != 0)
      forEachKept(value, [&](unsigned k, const auto& part) { cpu::store(arrays[k], kept, part); });
    kept += passes;
  }
  for (unsigned k = 0; k < keptArrays<T>; ++k) cpu::store(step.out, k, kept);
}

template <class Body> void hostKernel(FilterOperands /*pattern*/, const Step& step) {
  hostKernel<cpu::BuiltFor<KeepingOperands<Body>, cpu::vectorsOf<Body>>>(Filter{}, step);
}

}  // namespace skel::detail::patterns
