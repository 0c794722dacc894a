// Chooses among the GPU kernels of a map.
#pragma once

#include <skel/detail/patterns/map/cached.cuh>
#include <skel/detail/patterns/map/descriptor.hpp>
#include <skel/detail/patterns/map/marching.cuh>
#include <skel/detail/patterns/map/patches.cuh>
#include <skel/detail/patterns/map/pieces.cuh>
#include <skel/detail/patterns/map/staged.cuh>

namespace skel::detail::gpu {

/// Returns false, with nothing queued, if the indices are best taken in order.
template <class Body> bool launchOverGrid(const Step& step, GpuQueue& queue) {
  // Finding the walk would cost a short step more than it could gain.
  constexpr std::uint64_t leastForEachMultiprocessor = 1024;
  if (step.count < leastForEachMultiprocessor * queue.limits().multiprocessors) return false;
  Walk walk;
  if constexpr (hasProbe<Body>) walk = WalkFinder<Body>(step).find();

  if constexpr (Body::traits.usesCell && Body::traits.rank > 2) {
    if (!walk.isTransposed)
      return launchMarch<Body, Body::traits.rank>(step, queue,
                                                  *static_cast<const detail::Grid*>(step.uniform));
  } else if constexpr (hasProbe<Body> && !Body::traits.usesCell) {
    constexpr unsigned leastProbesForPlanes = 4;
    if constexpr (Body::probes >= leastProbesForPlanes) {
      if (walk.rows != 0 && launchMarch<Body, 3>(step, queue, {walk.pitch, walk.rows})) return true;
    }
  }
  if constexpr (hasProbe<Body> || Body::traits.rank == 2) return launchPatches<Body>(step, queue, walk);
  return false;
}

}  // namespace skel::detail::gpu

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Map /*pattern*/, const Step& step, GpuQueue& queue) {
  constexpr bool isStaged = gpu::StagedElements<Body>::stagesAny;
  if constexpr (requires { typename Body::Caches; }) {
    if (gpu::launchCached<Body>(step, queue, typename Body::Caches{})) return;
  } else if constexpr (isStaged) {
    if (gpu::launchStaged<Body>(step, queue)) return;
  } else if constexpr (Body::traits.sharesWork) {
    // With fewer warps than this, waiting costs more than sharing saves.
    constexpr std::uint64_t leastWarps = 12;
    if (step.count >= leastWarps * queue.limits().multiprocessors * gpu::SharingTuning::Wide::size)
      return gpu::launchMap<Body, gpu::SharingTuning>(step, queue);
  } else if constexpr (gpu::hasProbe<Body> ||
                       (Body::traits.usesCell && (Body::traits.heavyElement || Body::traits.rank > 2))) {
    if (gpu::launchOverGrid<Body>(step, queue)) return;
  }
  gpu::launchMap<Body, gpu::MapTuning<Body>>(step, queue);
}

}  // namespace skel::detail::patterns
