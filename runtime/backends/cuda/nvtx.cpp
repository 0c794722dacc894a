#include "backends/cuda/nvtx.hpp"

// Toolkits that are installed in parts often lack it.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace skel::detail {
namespace {

/// Null without a tool.
nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("skel");
  return handle;
}

void pushRange(const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = sizeof attributes;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

void popRange() { nvtxDomainRangePop(domain()); }

constexpr ExternalProfiler nvtx{pushRange, popRange};

}  // namespace

const ExternalProfiler* findNvtxTool() { return domain() == nullptr ? nullptr : &nvtx; }

}  // namespace skel::detail
#else
const skel::detail::ExternalProfiler* skel::detail::findNvtxTool() { return nullptr; }
#endif
