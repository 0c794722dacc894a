#include "../support/fiber_gpu.hpp"
#include "device.hpp"

#include <cstring>

namespace skel::test {
namespace {

class HostDevice : public Device {
 public:
  std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
    static constexpr std::align_val_t alignment{256};
    return {static_cast<std::byte*>(::operator new(bytes, alignment)),
            [](std::byte* memory) { ::operator delete(memory, alignment); }};
  }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void run(const Case& tested, const detail::Step& step) override { tested.host(step); }
  [[nodiscard]] bool isGpu() const override { return false; }
};

class FiberDevice final : public HostDevice {
 public:
  void run(const Case& tested, const detail::Step& step) override { tested.fibers(step, gpu_); }
  [[nodiscard]] bool isGpu() const override { return true; }

 private:
  FiberGpu gpu_{1};
};

}  // namespace

std::unique_ptr<Device> hostDevice() { return std::make_unique<HostDevice>(); }
std::unique_ptr<Device> fiberDevice() { return std::make_unique<FiberDevice>(); }

#ifndef SKEL_TEST_CUDA
std::unique_ptr<Device> cudaDevice() { return nullptr; }
#endif

}  // namespace skel::test
