#include "fake_cuda_model.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

namespace skel::test::fake_cuda {
namespace {

constexpr int defaultSharedLimit = 48 << 10;

constinit std::mutex mutex;
/// Never destroyed, as CUDA is called during exit.
Model* model = new Model({});
bool unloaded = false;
/// The device of the thread's context, or without one the default.
thread_local int current = 0;
thread_local bool isBound = false;
thread_local bool inCall = false;
thread_local cudaError_t lastError = cudaSuccess;

/// Like the driver, shuts down before the statics that are older than the first call are destroyed.
void unloadAtExit() {
  [[maybe_unused]] static const int registered = std::atexit([] { unloaded = true; });
}

bool isDueToFail(const char* function) {
  if (model->callsUntilFailure == 0 || model->failingFunction != function) return false;
  return --model->callsUntilFailure == 0;
}

/// A call that needs no context.
template <class Body> cudaError_t query(const char* function, const Body& body) {
  const std::lock_guard guard(mutex);
  unloadAtExit();
  inCall = true;
  model->calls.emplace_back(function);
  const bool fails = isDueToFail(function);
  cudaError_t status = unloaded ? cudaErrorCudartUnloading : model->failure;
  if (!unloaded && !fails) status = body();
  if (status != cudaSuccess && status != cudaErrorNotReady) lastError = status;
  inCall = false;
  return status;
}

cudaError_t bindTo(int gpu) {
  current = gpu;
  isBound = model->gpus[gpu].usage.hasContext = true;
  return cudaSuccess;
}

/// Starts the default device's context if the thread has none.
template <class Body> cudaError_t call(const char* function, const Body& body) {
  return query(function, [&] {
    bindTo(current);
    return body();
  });
}

template <class T> cudaError_t answer(T* result, T value) {
  *result = std::move(value);
  return cudaSuccess;
}

Stream& streamOf(cudaStream_t handle) { return *reinterpret_cast<Stream*>(handle); }
Event& eventOf(cudaEvent_t handle) { return *reinterpret_cast<Event*>(handle); }
cudaError_t healthOf(int gpu) { return model->gpus[gpu].lost ? cudaErrorIllegalAddress : cudaSuccess; }

/// A call that queues work, which needs the stream's device current.
template <class Body> cudaError_t queueing(const char* function, cudaStream_t handle, const Body& body) {
  return call(function, [&] {
    if (handle == nullptr) return model->violate("the default stream");
    Stream& stream = streamOf(handle);
    if (stream.gpu != current) return model->violate("wrong current device");
    return model->gpus[current].lost ? healthOf(current) : body(stream);
  });
}

cudaError_t copy(Stream& stream, void* target, int targetOwner, const void* source, int sourceOwner,
                 std::size_t bytes) {
  const Touch written{target, bytes, true};
  const Touch read{source, bytes, false};
  if (model->ownerOf(written) != targetOwner || model->ownerOf(read) != sourceOwner) {
    return model->violate("foreign pointer");
  }
  const auto* const first = static_cast<const char*>(source);
  std::string asQueued(first, sourceOwner == Allocation::pinned ? bytes : 0);
  model->enqueue(stream, {written, read}, [=, asQueued = std::move(asQueued)] {
    if (std::memcmp(asQueued.data(), source, asQueued.size()) != 0) {
      model->violate("missing wait: the host changed the source of a queued copy");
    }
    std::memcpy(target, source, bytes);
  });
  return cudaSuccess;
}

cudaError_t copyPageable(Stream& stream, void* target, const void* source, std::size_t bytes) {
  const Touch written{target, bytes, true};
  const Touch onDevice = model->ownerOf(written) == stream.gpu ? written : Touch{source, bytes, false};
  if (model->ownerOf(onDevice) != stream.gpu) return model->violate("foreign pointer");
  model->enqueue(stream, {onDevice}, [=] { std::memcpy(target, source, bytes); });
  return cudaSuccess;
}

int& sharedLimitOf(const void* kernel) {
  return model->gpus[current].sharedLimits.try_emplace(kernel, defaultSharedLimit).first->second;
}

cudaError_t loadKernel() {
  return current == model->hardware.gpuWithoutCode ? cudaErrorNoKernelImageForDevice : healthOf(current);
}

cudaError_t launch(Stream& stream, const cudaLaunchConfig_t& config, const Kernel& kernel,
                   const void* parameter) {
  if (const cudaError_t status = loadKernel(); status != cudaSuccess) return status;
  if (config.dynamicSmemBytes > static_cast<std::size_t>(sharedLimitOf(&kernel))) {
    return model->violate("too much shared memory");
  }
  const bool early =
      config.numAttrs == 1 && config.attrs->id == cudaLaunchAttributeProgrammaticStreamSerialization;
  if (early && model->hardware.computeMajor < 9)
    return model->violate("this GPU cannot start a kernel early");
  const std::vector<Touch> touches = kernel.touches(parameter);
  for (const Touch& touch : touches) {
    const int owner = model->ownerOf(touch);
    if (owner != stream.gpu && owner != Allocation::pinned) return model->violate("foreign pointer");
  }
  Gpu& gpu = model->gpus[stream.gpu];
  ++stream.kernels;
  gpu.usage.earlyLaunches += early ? 1 : 0;
  const auto* const first = static_cast<const std::byte*>(parameter);
  model->enqueue(stream, touches, [&kernel, &gpu, copy = std::vector(first, first + kernel.parameterSize)] {
    if (std::exchange(gpu.faultsNextKernel, false)) gpu.lost = true;
    if (!gpu.lost) kernel.run(copy.data());
  });
  return cudaSuccess;
}

template <class Body> auto locked(const Body& body) {
  const std::lock_guard guard(mutex);
  return body();
}

/// A context is the address of its GPU's byte.
std::array<std::byte, 64> contexts;

CUcontext contextOf(int gpu) { return reinterpret_cast<CUcontext>(&contexts.at(gpu)); }

CUresult getDevice(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult retainPrimaryContext(CUcontext* context, CUdevice gpu) {
  return static_cast<CUresult>(query("cuDevicePrimaryCtxRetain", [&] {
    model->gpus.at(gpu).usage.hasContext = true;
    return answer(context, contextOf(gpu));
  }));
}

CUresult getCurrentContext(CUcontext* context) {
  *context = isBound ? contextOf(current) : nullptr;
  return locked([] { return unloaded ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS; });
}

CUresult setCurrentContext(CUcontext context) {
  isBound = context != nullptr;
  current = isBound ? static_cast<int>(reinterpret_cast<std::byte*>(context) - contexts.data()) : 0;
  return CUDA_SUCCESS;
}

void* driverFunction(std::string_view name) {
  if (name == "cuDeviceGet") return reinterpret_cast<void*>(getDevice);
  if (name == "cuDevicePrimaryCtxRetain") return reinterpret_cast<void*>(retainPrimaryContext);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(getCurrentContext);
  return name == "cuCtxSetCurrent" ? reinterpret_cast<void*>(setCurrentContext) : nullptr;
}

}  // namespace

void reset(const Hardware& hardware) {
  locked([&] { delete std::exchange(model, new Model(hardware)); });
  setCurrentContext(nullptr);
  lastError = cudaSuccess;
}

std::vector<std::string> takeViolations() {
  return locked([] { return std::exchange(model->violations, {}); });
}

std::vector<std::string> takeCalls() {
  return locked([] { return std::exchange(model->calls, {}); });
}

void failCall(const std::string& function, std::size_t nth, cudaError_t error) {
  const std::lock_guard guard(mutex);
  model->failingFunction = function;
  model->callsUntilFailure = nth;
  model->failure = error;
}

bool failureIsPending() {
  return locked([] { return model->callsUntilFailure != 0; });
}

void faultNextKernel(int gpu) {
  locked([&] { model->gpus.at(gpu).faultsNextKernel = true; });
}

Usage usage(int gpu) {
  return locked([&] { return model->gpus.at(gpu).usage; });
}

std::size_t liveObjects() {
  return locked([] { return model->liveObjects(); });
}

bool isInCall() { return inCall; }

}  // namespace skel::test::fake_cuda

using namespace skel::test::fake_cuda;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                   void* argument) noexcept {
  if (locked([] { return isDueToFail("pthread_create"); })) return EAGAIN;
  // This definition hides a sanitizer's, which must see every thread.
  void* next = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
  if (next == nullptr) next = dlsym(RTLD_NEXT, "pthread_create");
  return reinterpret_cast<decltype(&pthread_create)>(next)(thread, attributes, start, argument);
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? "an illegal memory access" : "an error of the fake runtime";
}

cudaError_t cudaGetLastError() { return std::exchange(lastError, cudaSuccess); }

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

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*gpu*/) {
  return query(__func__, [&] {
    if (attribute == cudaDevAttrComputeCapabilityMajor) return answer(value, model->hardware.computeMajor);
    if (attribute == cudaDevAttrComputeCapabilityMinor) return answer(value, 0);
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

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return call(__func__, [&] {
    if (model->gpus[current].lost) return healthOf(current);
    if (bytes > model->hardware.bytesPerGpu - model->gpus[current].usage.bytes)
      return cudaErrorMemoryAllocation;
    return answer(address, model->allocate(current, bytes));
  });
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] { return answer(address, model->allocate(Allocation::pinned, bytes)); });
}

cudaError_t cudaHostGetDevicePointer(void** onDevice, void* onHost, unsigned /*flags*/) {
  return call(__func__, [&] {
    const bool pinned = model->ownerOf({onHost, 1}) == Allocation::pinned;
    return pinned ? answer(onDevice, onHost) : model->violate("foreign pointer");
  });
}

cudaError_t cudaFree(void* address) {
  return call(__func__, [&] { return model->free(address, false); });
}

cudaError_t cudaFreeHost(void* address) {
  return call(__func__, [&] { return model->free(address, true); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call(__func__, [&] {
    if (flags != cudaStreamNonBlocking) return model->violate("the stream would wait for the user's");
    return answer(stream, reinterpret_cast<cudaStream_t>(model->createStream(current)));
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) {
  return call(__func__, [&] { return answer(&model->liveHandles, model->liveHandles - 1); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, [&] {
    model->waitOnHost(streamOf(stream).clock);
    return healthOf(streamOf(stream).gpu);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call(__func__, [&] {
    Stream& stream = streamOf(handle);
    if (stream.queue.empty() || model->gpus[stream.gpu].lost) {
      model->waitOnHost(stream.clock);
      return healthOf(stream.gpu);
    }
    // The work ends just after the answer, so a host that polls memory sees the result first.
    model->runUpTo(stream.clock);
    return cudaErrorNotReady;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call(__func__, [&] {
    ++model->liveHandles;
    return answer(
        event, reinterpret_cast<cudaEvent_t>(new Event{current, {}, (flags & cudaEventDisableTiming) == 0}));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, [&] {
    delete &eventOf(event);
    return answer(&model->liveHandles, model->liveHandles - 1);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    if (eventOf(event).gpu != stream.gpu) return model->violate("the event is another device's");
    eventOf(event).kernels = stream.kernels;
    return answer(&eventOf(event).clock, stream.clock);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&] {
    model->waitOnHost(eventOf(event).clock);
    return healthOf(eventOf(event).gpu);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call(__func__, [&] {
    for (const Event* const event : {&eventOf(start), &eventOf(end)}) {
      if (!event->keepsTime) return model->violate("the event keeps no time");
      for (const auto& [stream, tick] : event->clock) {
        if (model->streams[stream].finished < tick) return model->violate("missing wait: for a timed event");
      }
    }
    const auto kernels = static_cast<float>(eventOf(end).kernels - eventOf(start).kernels);
    return answer(milliseconds, kernels * kernelMilliseconds);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return queueing(__func__, handle, [&](Stream& stream) {
    model->follow(stream, eventOf(event).clock);
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    if (kind == cudaMemcpyDefault) return copyPageable(stream, target, source, bytes);
    return copy(stream, target, kind == cudaMemcpyDeviceToHost ? Allocation::pinned : stream.gpu, source,
                kind == cudaMemcpyHostToDevice ? Allocation::pinned : stream.gpu, bytes);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* target, int targetGpu, const void* source, int sourceGpu,
                                std::size_t bytes, cudaStream_t handle) {
  return queueing(__func__, handle,
                  [&](Stream& stream) { return copy(stream, target, targetGpu, source, sourceGpu, bytes); });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t handle) {
  return queueing(__func__, handle, [&](Stream& stream) {
    const Touch written{target, bytes, true};
    if (model->ownerOf(written) != stream.gpu) return model->violate("foreign pointer");
    model->enqueue(stream, {written}, [=] { std::memset(target, value, bytes); });
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call(__func__, [&] {
    attributes->maxDynamicSharedSizeBytes = sharedLimitOf(kernel);
    return loadKernel();
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return call(__func__, [&] {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return model->violate("unknown attribute");
    return answer(&sharedLimitOf(kernel), value);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** parameters) {
  return queueing(__func__, config->stream, [&](Stream& stream) {
    return launch(stream, *config, *static_cast<const Kernel*>(kernel), *parameters);
  });
}
