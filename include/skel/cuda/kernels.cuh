// The kernels of the `gpu` device: runOnGpu<Body> is a GpuKernel (step.hpp). It calls nothing of CUDA's.
//
// Every translated file pays for these headers and for each kernel of each call, so they include no large
// library. A map or a reduction has one kernel, and a scan three.
#pragma once

#include <skel/cuda/cached.cuh>
#include <skel/cuda/filter.cuh>
#include <skel/cuda/map.cuh>
#include <skel/cuda/pairs.cuh>
#include <skel/cuda/patches.cuh>
#include <skel/cuda/reduce.cuh>
#include <skel/cuda/rows.cuh>
#include <skel/cuda/scan.cuh>
#include <skel/cuda/stencil.cuh>
#include <skel/cuda/tuning.cuh>

namespace skel::detail {

/// Queues a step of a kind that Body's pattern has.
template <class Body> void runOnGpu(const Step& step, GpuQueue& queue) {
  if constexpr (Body::traits.pattern == Pattern::pairs) {
    gpu::launchPairs<Body>(step, queue);
  } else if constexpr (Body::traits.pattern == Pattern::rows) {
    gpu::launchRows<Body>(step, queue);
  } else if constexpr (Body::traits.pattern == Pattern::filter) {
    gpu::launchFilter<Body, gpu::FilterTuning<Body>>(step, queue);
  } else if constexpr (isMap(Body::traits.pattern)) {
    if constexpr (Body::traits.pattern == Pattern::stencil) {
      if (gpu::launchStencil<Body>(step, queue)) return;
    } else if constexpr (requires { typename Body::Caches; }) {
      if (gpu::launchCached<Body>(step, queue, typename Body::Caches{})) return;
    } else if constexpr (Body::traits.usesCell && Body::traits.heavyElement) {
      if (gpu::launchPatches<Body>(step, queue)) return;
    }
    gpu::launchMap<Body, gpu::MapTuning<Body>>(step, queue);
  } else if constexpr (Body::traits.pattern == Pattern::reduce) {
    gpu::launchReduce<Body, gpu::ReduceTuning<Body>>(step, queue);
  } else if (step.kind == StepKind::chunkTotals) {
    gpu::launchReduce<Body, gpu::ReduceTuning<Body>>(step, queue);
  } else if (step.kind == StepKind::prefixTotals) {
    using Totals = gpu::TotalsScan<Body>;
    gpu::launchScan<Totals, gpu::ScanTuning<Totals>>(Totals::stepFor(step), queue);
  } else {
    gpu::launchScan<Body, gpu::ScanTuning<Body>>(step, queue);
  }
}

}  // namespace skel::detail
