// A real GPU behind the least queue that will do, so that a failure here is the kernels' and not the
// runtime's.
#include "../../runtime/backends/cuda/launch.hpp"
#include "device.hpp"

#include <stdexcept>

namespace skel::test {
namespace {

void check(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::uint32_t attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return static_cast<std::uint32_t>(value);
}

class CudaDevice final : public Device, detail::GpuQueue {
 public:
  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {static_cast<std::byte*>(memory), cudaFree};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  }

  void run(const Case& tested, const detail::Step& step) override {
    cudaKernels()[static_cast<std::size_t>(&tested - cases().data())](step, *this);
  }

  [[nodiscard]] bool isGpu() const override { return true; }

 private:
  void launch(const Launch& launch) override {
    check(cudaFuncSetAttribute(launch.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(launch.sharedBytes)));
    check(detail::launchOnStream(launch, nullptr, true));
  }

  void callLibrary(LibraryCall call, void* argument) override {
    check(static_cast<cudaError_t>(call(argument, nullptr)));
  }

  void* scratch(std::size_t bytes) override {
    check(cudaDeviceSynchronize());
    scratch_ = allocate(bytes);
    return scratch_.get();
  }

  Board board(std::size_t bytes) override {
    if (bytes > boardSize_) {
      check(cudaDeviceSynchronize());
      board_ = allocate(bytes);
      boardSize_ = bytes;
      check(cudaMemset(board_.get(), 0, bytes));
    }
    return {board_.get(), ++epoch_};
  }

  [[nodiscard]] const detail::GpuLimits& limits() const override { return limits_; }

  detail::GpuLimits limits_ = detail::limitsOf(attribute);
  std::shared_ptr<std::byte> scratch_;
  std::shared_ptr<std::byte> board_;
  std::size_t boardSize_ = 0;
  std::uint32_t epoch_ = 0;
};

}  // namespace

std::unique_ptr<Device> cudaDevice() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) return nullptr;
  return std::make_unique<CudaDevice>();
}

}  // namespace skel::test
