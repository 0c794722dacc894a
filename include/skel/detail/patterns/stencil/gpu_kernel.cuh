// Chooses among the GPU kernels of a stencil. As a map, each window finds its neighbours by itself.
#pragma once

#include <skel/detail/patterns/map/marching.cuh>
#include <skel/detail/patterns/map/pieces.cuh>
#include <skel/detail/patterns/stencil/descriptor.hpp>
#include <skel/detail/patterns/stencil/in_registers.cuh>
#include <skel/detail/patterns/stencil/in_shared.cuh>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(Stencil /*pattern*/, const Step& step, GpuQueue& queue) {
  if constexpr (Body::window.rank > 2) {
    const auto& in = *static_cast<const detail::Stencil<typename Body::Neighbour>*>(step.uniform);
    const bool hasSmallRadius = in.colRadius <= in.cols && in.rowRadius <= in.rows &&
                                in.planeRadius <= in.planes && in.volumeRadius <= in.volumes;
    if (hasSmallRadius && gpu::launchMarch<Body, Body::window.rank>(step, queue, in.grid())) return;
  } else {
    using Types = gpu::StencilTypes<Body>;
    if (gpu::launchStencil<Body>(step, queue)) return;
    if constexpr (hasTiles(Body::window, sizeof(typename Types::In), sizeof(typename Types::Out)) &&
                  !(Types::fitsRegisters && Body::window.isRadiusKnown)) {
      if (gpu::launchTiles<Body>(step, queue)) return;
    }
  }
  gpu::launchMap<Body, gpu::MapTuning<Body>>(step, queue);
}

}  // namespace skel::detail::patterns
