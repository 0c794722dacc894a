// Chooses among the GPU kernels of a sort.
#pragma once

#include <skel/detail/patterns/sort/descriptor.hpp>
#include <skel/detail/patterns/sort/merge.cuh>
#include <skel/detail/patterns/sort/radix.cuh>

namespace skel::detail::gpu {

template <class Body>
SKEL_KERNEL(searchWarps)
void rankKernel(SKEL_PARAMETER(SortParameter<Body>) p) {
  const std::uint64_t pivot = std::uint64_t{blockIndex()} * blockThreads() + threadIndex();
  if (pivot < p.count) rankPivot<SortKey<Body>>(p.sort, pivot, p.order());
}

}  // namespace skel::detail::gpu

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Sort /*pattern*/, const Step& step, GpuQueue& queue) {
  const SortStep& sort = *step.sort;
  if (step.kind == StepKind::merge) {
    gpu::launchMerge<Body>(step, queue);
  } else if (step.kind == StepKind::sample) {
    gpu::gather<SortKey<Body>>(queue, sort.pivots, sort.from.keys, step.count,
                               {reinterpret_cast<std::byte*>(sort.positions), true});
  } else if (step.kind == StepKind::rank) {
    gpu::SortParameter<Body> p(step);
    gpu::launch(queue, gpu::rankKernel<Body>, p,
                {.blocks = gpu::divideUp(step.count, std::uint64_t{gpu::searchWarps} * gpu::warpLanes),
                 .warps = gpu::searchWarps});
  } else if constexpr (sortsNumbers<Body>) {
    gpu::launchRadixSort<Body>(step, queue);
  } else {
    gpu::launchMergeSort<Body>(step, queue);
  }
}

}  // namespace skel::detail::patterns
