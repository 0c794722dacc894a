#include "backends/cuda/context.hpp"

#include "support/thread_pool.hpp"

namespace skel::detail {
namespace {

/// Whether all further work in the context fails.
bool isSticky(cudaError_t status) {
  switch (status) {
#if CUDART_VERSION >= 12080
    case cudaErrorContained:
    case cudaErrorTensorMemoryLeak:
#endif
    case cudaErrorAssert:
    case cudaErrorContextIsDestroyed:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorMpsClientTerminated:
    case cudaErrorNvlinkUncorrectable: return true;
    default: return false;
  }
}

/// As --arch spells it.
std::string architectureOf(int gpu) {
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, gpu);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, gpu);
  return "sm_" + std::to_string(major) + std::to_string(minor);
}

/// Whether the CUDA runtime would itself give `gpu` to the calling thread, which has no context.
bool isDefaultDevice(int gpu) {
  int chosen = 0;
  return cudaGetDevice(&chosen) == cudaSuccess && chosen == gpu;
}

}  // namespace

void GpuLoss::note(const std::string& report) {
  const std::lock_guard guard(noting_);
  if (hasHappened()) return;
  report_ = report;
  hasHappened_.store(true, std::memory_order_release);
}

GpuContext::GpuContext(int ordinal, std::shared_ptr<GpuLoss> loss)
    : ordinal_(ordinal), loss_(std::move(loss)) {
  CUdevice device = 0;
  checkDriver(driver_.getDevice(&device, ordinal), "starting");
  checkDriver(driver_.retainPrimaryContext(&handle_, device), "starting");
  checkDriver(driver_.getContextId(handle_, &id_), "starting");
}

CUresult GpuContext::checkAlive() const noexcept {
  unsigned long long id = 0;
  const CUresult status = driver_.getContextId(handle_, &id);
  return status == CUDA_SUCCESS && id != id_ ? CUDA_ERROR_CONTEXT_IS_DESTROYED : status;
}

void GpuContext::fail(cudaError_t status, const char* doing) {
  const std::string failure =
      std::string("failed while ") + doing + ": " + cudaGetErrorString(status) + remedyFor(status);
  // Or the user's next cudaGetLastError would report it again.
  cudaGetLastError();
  if (isSticky(status)) loss_->note(name() + " is lost until the program is restarted: it " + failure);
  loss_->throwIfHappened();
  throw Error(name() + ' ' + failure);
}

void GpuContext::checkDriver(CUresult status, const char* doing) {
  // The driver and the runtime number their errors alike.
  check(static_cast<cudaError_t>(status), doing);
}

std::string GpuContext::remedyFor(cudaError_t status) const {
  const std::string leaveOut = "leave " + name() + " out of SKEL_DEVICES";
  const auto rebuild = [&] { return "build with --arch=" + architectureOf(ordinal_) + ", or " + leaveOut; };
  switch (status) {
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorJitCompilationDisabled:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorNoKernelImageForDevice: return "; the program has no code for this GPU: " + rebuild();
    case cudaErrorUnsupportedPtxVersion:
      return "; the NVIDIA driver is too old to compile the program for this GPU: update it, " + rebuild();
    case cudaErrorContextIsDestroyed: return "; call cudaDeviceReset only after the last use of a container";
    case cudaErrorCallRequiresNewerDriver: return "; update the NVIDIA driver";
    case cudaErrorDevicesUnavailable: return "; wait for the program that has it, or " + leaveOut;
    default: return "";
  }
}

CurrentGpu::CurrentGpu(GpuContext& gpu) : gpu_(gpu) {
  gpu.loss_->throwIfHappened();
  gpu.checkDriver(enter(), "being selected");
}

CUresult CurrentGpu::enter() noexcept {
  CUresult status = gpu_.checkAlive();
  if (status == CUDA_SUCCESS) status = gpu_.driver_.getCurrentContext(&previous_);
  if (status != CUDA_SUCCESS || previous_ == gpu_.handle_) return status;
  // Keeping the default device saves two switches in every later call.
  const bool keeps = onPoolThread() || (previous_ == nullptr && isDefaultDevice(gpu_.ordinal_));
  status = gpu_.driver_.setCurrentContext(gpu_.handle_);
  restores_ = status == CUDA_SUCCESS && !keeps;
  return status;
}

CurrentGpu::~CurrentGpu() {
  if (restores_) gpu_.driver_.setCurrentContext(previous_);
}

}  // namespace skel::detail
