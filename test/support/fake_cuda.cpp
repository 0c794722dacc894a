// How tests steer and question the fake CUDA runtime, and how it reports errors.
#include "fake_cuda_calls.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <cstdlib>

namespace skel::test::fake_cuda {

Model* model = new Model({});

void unloadAtExit() {
  [[maybe_unused]] static const int registered = std::atexit([] { unloaded = true; });
}

bool isDueToFail(const char* function) {
  if (model->callsUntilFailure == 0 || model->failingFunction != function) return false;
  return --model->callsUntilFailure == 0;
}

cudaError_t bindTo(int gpu) {
  current = gpu;
  isBound = true;
  model->startContext(gpu);
  return cudaSuccess;
}

void reset(const Hardware& hardware) {
  locked([&] { delete std::exchange(model, new Model(hardware)); });
  isBound = false;
  current = 0;
  lastError = cudaSuccess;
}

std::vector<std::string> takeViolations() {
  return locked([] { return std::exchange(model->violations, {}); });
}

std::vector<std::string> takeCalls() {
  return locked([] { return std::exchange(model->calls, {}); });
}

double hostSeconds() {
  return locked([] { return model->timeline.hostTime(); });
}

std::vector<Operation> takeOperations() {
  return locked([] { return std::exchange(model->timeline.operations, {}); });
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
