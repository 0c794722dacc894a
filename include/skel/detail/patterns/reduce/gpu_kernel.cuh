// Chooses among the GPU kernels of a reduction.
#pragma once

#include <skel/detail/patterns/reduce/descriptor.hpp>
#include <skel/detail/patterns/reduce/in_registers.cuh>
#include <skel/detail/patterns/reduce/in_shared.cuh>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Reduce /*pattern*/, const Step& step, GpuQueue& queue) {
  if constexpr (gpu::usesSharedTree<Body>) {
    if (gpu::launchSharedReduce<Body>(step, queue)) return;
  }
  if constexpr (!gpu::usesSharedTree<Body> || !gpu::SharedTree<Body>::fitsEveryGpu)
    gpu::launchReduce<Body, gpu::ReduceTuning<Body>>(step, queue);
}

}  // namespace skel::detail::patterns
