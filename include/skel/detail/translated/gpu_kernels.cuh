// Finds the kernel of the `gpu` device by a Body's pattern. Merges (bodies.hpp) need that of map.
//
// Kernels call nothing of CUDA's. Every translated file pays for their headers and for each kernel of each
// call, so they include no large library. A map or a reduction has one kernel, and a scan three.
#pragma once

#include <skel/detail/patterns/map/gpu_kernel.cuh>

namespace skel::detail {

/// A GpuKernel (contract/step.hpp).
template <class Body> void runOnGpu(const Step& step, GpuQueue& queue) {
  gpuKernel<Body>(typename Body::Pattern{}, step, queue);
}

}  // namespace skel::detail
