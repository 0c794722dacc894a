// Somewhere to run a Case's steps: the host kernels, the CUDA kernels on fibers, or a real GPU.
#pragma once

#include "case.hpp"

#include <memory>
#include <vector>

namespace skel::test {

using ByteVector = std::vector<std::byte>;

class Device {
 public:
  virtual ~Device() = default;

  /// Memory aligned to 256 bytes. Throws std::bad_alloc.
  virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;
  /// Copies in either direction, after all earlier steps.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void run(const Case& tested, const detail::Step& step) = 0;
  /// Whether it runs the CUDA kernels.
  [[nodiscard]] virtual bool isGpu() const = 0;
};

std::unique_ptr<Device> hostDevice();
std::unique_ptr<Device> fiberDevice();
/// Null where there is no GPU or no CUDA toolkit.
std::unique_ptr<Device> cudaDevice();

}  // namespace skel::test
