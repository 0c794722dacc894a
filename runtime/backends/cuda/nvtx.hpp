// Shows calls to Nsight and other NVTX tools, in the domain "skel".
#pragma once

#include "device/backend.hpp"

namespace skel::detail {

/// Null unless a tool is attached to the process.
const ExternalProfiler* findNvtxTool();

}  // namespace skel::detail
