// The GPU kernels of keyed scans and reductions are those of scan, with their own place for the terms.
#pragma once

#include <skel/detail/patterns/keyed/flagged_runs.cuh>
#include <skel/detail/patterns/scan/gpu_kernel.cuh>

namespace skel::detail::gpu {

template <class Body> struct KeyedTuning {
  using Runs = FlaggedRuns<Body>;
  using Wide = typename Runs::Wide;
  static constexpr unsigned warps = 8;
  static constexpr unsigned run = Runs::run;
};

}  // namespace skel::detail::gpu

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Keyed /*pattern*/, const Step& step, GpuQueue& queue) {
  if (step.kind == StepKind::chunkTotals) return gpuKernel<AsScan<Body>>(Reduce{}, step, queue);
  if (step.kind == StepKind::prefixTotals) return gpu::launchPrefixTotals<AsScan<Body>>(step, queue);
  gpu::launchScan<AsScan<Body>, gpu::KeyedTuning<Body>>(step, queue);
}

}  // namespace skel::detail::patterns
