#include "backends/gpu.hpp"

namespace skel::detail {

GpuCensus findGpus() { return {0, "the program was built with --target=cpu"}; }

std::string gpuUuid(std::size_t /*ordinal*/) { throw Error(findGpus().reason); }

std::vector<std::unique_ptr<Backend>> openGpus(std::span<const std::size_t> ordinals) {
  if (!ordinals.empty()) throw Error(findGpus().reason);
  return {};
}

}  // namespace skel::detail
