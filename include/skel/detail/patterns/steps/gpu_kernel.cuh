// Chooses between the GPU kernel of several steps and those of one.
#pragma once

#include <skel/detail/patterns/stencil/gpu_kernel.cuh>
#include <skel/detail/patterns/steps/descriptor.hpp>
#include <skel/detail/patterns/steps/tiles.cuh>

#include <stdexcept>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Steps /*pattern*/, const Step& step, GpuQueue& queue) {
  const auto& repeated = *static_cast<const RepeatedStencil<typename Body::Neighbour>*>(step.uniform);
  if (repeated.steps > gpu::slabsOf<Body>().steps)
    throw std::logic_error("a pass of iterate has more steps than its kernel");
  if constexpr (gpu::slabsOf<Body>().steps > 1) {
    if (repeated.steps > 1) return gpu::launchSteps<Body>(step, queue, repeated);
  }
  gpuKernel<Body>(Stencil{}, step, queue);
}

}  // namespace skel::detail::patterns
