// Chooses among the GPU kernels of a scan. The totals of its chunks come from those of reduce.
#pragma once

#include <skel/detail/patterns/reduce/gpu_kernel.cuh>
#include <skel/detail/patterns/scan/in_shared.cuh>
#include <skel/detail/patterns/scan/one_pass.cuh>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Scan /*pattern*/, const Step& step, GpuQueue& queue) {
  if (step.kind == StepKind::chunkTotals) return gpuKernel<Body>(Reduce{}, step, queue);
  if constexpr (gpu::usesSharedTree<Body>) {
    if (gpu::launchSharedScan<Body>(step, queue)) return;
  }
  if constexpr (!gpu::usesSharedTree<Body> || !gpu::SharedTree<Body>::fitsEveryGpu) {
    if (step.kind == StepKind::prefixTotals) {
      gpu::launchPrefixTotals<Body>(step, queue);
    } else {
      gpu::launchScan<Body, gpu::ScanTuning<Body>>(step, queue);
    }
  }
}

}  // namespace skel::detail::patterns
