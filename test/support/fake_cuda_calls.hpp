// What all functions of the fake CUDA runtime share: one lock, the model, and the checks on entry.
#pragma once

#include "fake_cuda_model.hpp"

#include <mutex>
#include <utility>

namespace skel::test::fake_cuda {

inline constinit std::mutex mutex;
/// Never destroyed, as CUDA is called during exit.
extern Model* model;
inline bool unloaded = false;
/// The device of the thread's context, or without one the default.
inline thread_local int current = 0;
inline thread_local bool isBound = false;
inline thread_local bool inCall = false;
inline thread_local cudaError_t lastError = cudaSuccess;

/// Like the driver, shuts down before the statics that are older than the first call are destroyed.
void unloadAtExit();
bool isDueToFail(const char* function);
cudaError_t bindTo(int gpu);

template <class Body> auto locked(const Body& body) {
  const std::lock_guard guard(mutex);
  return body();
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

template <class Handle> Handle& checked(Handle& handle) {
  if (handle.context != model->gpus[handle.gpu].context)
    model->violate("the handle was destroyed by a reset");
  return handle;
}
inline Stream& streamOf(cudaStream_t handle) { return checked(*reinterpret_cast<Stream*>(handle)); }
inline Event& eventOf(cudaEvent_t handle) { return checked(*reinterpret_cast<Event*>(handle)); }

/// A call that queues work, which needs the stream's device current.
template <class Body> cudaError_t queueing(const char* function, cudaStream_t handle, const Body& body) {
  return call(function, [&] {
    if (handle == nullptr) return model->violate("the default stream");
    Stream& stream = streamOf(handle);
    if (stream.gpu != current) return model->violate("wrong current device");
    const cudaError_t health = model->healthOf(current);
    return health != cudaSuccess ? health : body(stream);
  });
}

}  // namespace skel::test::fake_cuda
