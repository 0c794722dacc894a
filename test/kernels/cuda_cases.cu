// Compiles each Body for a real GPU.
#include "bodies.hpp"

#include <skel/detail/patterns/scan/gpu_kernel.cuh>
#include <skel/detail/translated/gpu_kernels.cuh>

#include <vector>

namespace skel::test {
namespace {

/// A type of this file alone, so that the linker cannot confuse its kernels with those for fibers.
template <class Body> struct OnCuda : Body {};

}  // namespace

std::span<const detail::GpuKernel> cudaKernels() {
  static std::vector<detail::GpuKernel> all;
  if (all.empty()) {
    bodies::forEachBody([]<class Body>(const char* /*name*/, Body /*body*/) {
      all.push_back(detail::runOnGpu<OnCuda<Body>>);
    });
  }
  return all;
}

}  // namespace skel::test
