// Times a stream's work on the GPU's own clock, with a pair of CUDA events around each lap.
#pragma once

#include "backends/cuda/stream.hpp"

namespace skel::detail {

std::unique_ptr<Stopwatch> makeEventStopwatch(const Stream& stream);

}  // namespace skel::detail
