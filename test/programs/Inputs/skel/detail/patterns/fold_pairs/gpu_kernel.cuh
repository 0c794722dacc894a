// The GPU kernel of foldPairs.
#pragma once

#include <skel/detail/patterns/fold_pairs/descriptor.hpp>
#include <skel/detail/patterns/reduce/gpu_kernel.cuh>

namespace skel::detail::patterns {

template <class Body> void gpuKernel(FoldPairs /*pattern*/, const Step& step, GpuQueue& queue) {
  gpuKernel<Body>(Reduce{}, step, queue);
}

}  // namespace skel::detail::patterns
