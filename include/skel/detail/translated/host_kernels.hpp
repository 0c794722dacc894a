// Finds the kernel of the `cpu` and `sim` devices by a Body's pattern. Merges (bodies.hpp) need that of map.
#pragma once

#include <skel/detail/patterns/map/host_kernel.hpp>

namespace skel::detail {

template <class Body, HostVectors Set> void runWithVectors(const Step& step) {
  using Built = cpu::BuiltFor<Body, Set>;
  cpu::compiledFor<Built>([&] { hostKernel<Built>(typename Body::Pattern{}, step); });
}

/// A HostKernel (contract/step.hpp). AVX2 and AVX-512 give the same bits.
template <class Body> void runOnHost(const Step& step) {
#ifdef SKEL_CHOOSES_VECTORS
  // Each build takes time to compile, and the widest vectors only pay where arithmetic is the limit.
  if constexpr (scheduleOf<Body> == ScheduleKind::map && Body::traits.computes) {
    if (step.vectors == HostVectors::avx512) return runWithVectors<Body, HostVectors::avx512>(step);
  }
  if (step.vectors != HostVectors::baseline) return runWithVectors<Body, HostVectors::avx2>(step);
#endif
  runWithVectors<Body, HostVectors::baseline>(step);
}

}  // namespace skel::detail
