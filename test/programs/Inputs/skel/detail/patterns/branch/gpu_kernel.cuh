// The GPU kernel of branch.
#pragma once

#include <skel/detail/patterns/branch/descriptor.hpp>
#include <skel/detail/patterns/map/gpu_kernel.cuh>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Branch /*pattern*/, const Step& step, GpuQueue& queue) {
  gpuKernel<BranchAsMap<Body>>(Map{}, step, queue);
}

}  // namespace skel::detail::patterns
