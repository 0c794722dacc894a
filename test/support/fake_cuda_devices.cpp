// The fake CUDA runtime's devices, their contexts and peers, and the driver's functions.
#include "fake_cuda_calls.hpp"

#include <cuda.h>

#include <array>

namespace skel::test::fake_cuda {
namespace {

/// A context is the address of its GPU's byte.
std::array<std::byte, 64> contexts;

CUcontext contextOf(int gpu) { return reinterpret_cast<CUcontext>(&contexts.at(gpu)); }

CUresult getDevice(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult retainPrimaryContext(CUcontext* context, CUdevice gpu) {
  return static_cast<CUresult>(query("cuDevicePrimaryCtxRetain", [&] {
    model->startContext(gpu);
    return answer(context, contextOf(gpu));
  }));
}

CUresult getCurrentContext(CUcontext* context) {
  *context = isBound ? contextOf(current) : nullptr;
  return locked([] { return unloaded ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS; });
}

int gpuOf(CUcontext context) {
  return static_cast<int>(reinterpret_cast<std::byte*>(context) - contexts.data());
}

CUresult getContextId(CUcontext context, ContextId* id) {
  return locked([&] {
    if (unloaded) return CUDA_ERROR_DEINITIALIZED;
    if (context == nullptr && !isBound) {
      // compute-sanitizer reports every call that fails.
      model->violate("cuCtxGetId without a context");
      return CUDA_ERROR_INVALID_CONTEXT;
    }
    *id = model->gpus.at(context == nullptr ? current : gpuOf(context)).context;
    return *id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
  });
}

CUresult setCurrentContext(CUcontext context) {
  isBound = context != nullptr;
  current = isBound ? gpuOf(context) : 0;
  return CUDA_SUCCESS;
}

void* driverFunction(std::string_view name) {
  if (name == "cuDeviceGet") return reinterpret_cast<void*>(getDevice);
  if (name == "cuDevicePrimaryCtxRetain") return reinterpret_cast<void*>(retainPrimaryContext);
  if (name == "cuCtxGetId") return reinterpret_cast<void*>(getContextId);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(getCurrentContext);
  return name == "cuCtxSetCurrent" ? reinterpret_cast<void*>(setCurrentContext) : nullptr;
}

}  // namespace

}  // namespace skel::test::fake_cuda

using namespace skel::test::fake_cuda;

cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, model->hardware.runtimeVersion); }

cudaError_t cudaDriverGetVersion(int* version) {
  return query(__func__, [&] { return answer(version, model->hardware.driverVersion); });
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function,
#endif
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  return query(__func__, [&] { return answer(function, driverFunction(name)); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return query(__func__, [&] {
    if (model->hardware.driverVersion / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
    return model->gpus.empty() ? cudaErrorNoDevice : answer(count, model->hardware.gpus);
  });
}

cudaError_t cudaGetDevice(int* gpu) {
  return query(__func__, [&] { return answer(gpu, current); });
}

cudaError_t cudaSetDevice(int gpu) {
  return query(__func__, [&] {
    return gpu < 0 || gpu >= model->hardware.gpus ? model->violate("no such device") : bindTo(gpu);
  });
}

cudaError_t cudaDeviceReset() {
  return query(__func__, [&] {
    model->destroyContext(current);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*gpu*/) {
  return query(__func__, [&] {
    if (attribute == cudaDevAttrComputeCapabilityMajor) return answer(value, model->hardware.computeMajor);
    if (attribute == cudaDevAttrComputeCapabilityMinor) return answer(value, 0);
    if (attribute == cudaDevAttrMaxThreadsPerMultiProcessor) return answer(value, 2048);
    if (attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor) return answer(value, 228 << 10);
    if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin) return answer(value, 227 << 10);
    if (attribute == cudaDevAttrMemoryClockRate) return answer(value, 2'500'000);
    if (attribute == cudaDevAttrGlobalMemoryBusWidth) return answer(value, 4800);
    return attribute == cudaDevAttrMultiProcessorCount ? answer(value, 12)
                                                       : model->violate("unknown attribute");
  });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return call(__func__, [&] {
    if (limit != cudaLimitStackSize) return model->violate("unknown limit");
    return answer(value, model->gpus[current].usage.stackLimit);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return call(__func__, [&] {
    if (limit != cudaLimitStackSize) return model->violate("unknown limit");
    return answer(&model->gpus[current].usage.stackLimit, value);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* allowed, int gpu, int peer) {
  return query(__func__, [&] { return answer(allowed, model->hardware.allowsPeers && gpu != peer ? 1 : 0); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return call(__func__, [&] {
    if (peer == current || !model->hardware.allowsPeers) return model->violate("not a peer");
    return model->gpus[current].peers.insert(peer).second ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&] {
    return model->gpus[current].peers.erase(peer) != 0 ? cudaSuccess : cudaErrorPeerAccessNotEnabled;
  });
}
