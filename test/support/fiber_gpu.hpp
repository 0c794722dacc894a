// Runs the real kernel templates on the host, compiled over fiber_intrinsics.hpp.
//
// Each thread is a fiber. Blocks start in shuffled order, a few at a time, and a random thread goes next at
// every barrier, shuffle and atomic, so a missing barrier or a reliance on block order shows. Shared memory
// and scratch start as junk. A deadlock, an endless wait, a launch that a GPU would refuse and a write just
// past one of these memories all throw std::logic_error.
#pragma once

#include <skel/detail/contract/step.hpp>

#include <memory>
#include <random>

namespace skel::test {

class FencedMemory;

class FiberGpu final : public detail::GpuQueue {
 public:
  explicit FiberGpu(std::uint32_t seed);
  ~FiberGpu();
  FiberGpu(const FiberGpu&) = delete;
  FiberGpu& operator=(const FiberGpu&) = delete;

  /// Returns when the kernel has finished.
  void launch(const Launch& launch) override;
  void callLibrary(LibraryCall call, void* argument) override { call(argument, nullptr); }
  void* scratch(std::size_t bytes) override;
  Board board(std::size_t bytes) override;
  [[nodiscard]] const detail::GpuLimits& limits() const override { return limits_; }

 private:
  /// Two multiprocessors of the smallest kind that is supported.
  detail::GpuLimits limits_{
      .multiprocessors = 2, .threads = 1024, .sharedBytes = 64 << 10, .sharedBytesOfBlock = 64 << 10};
  std::minstd_rand random_;
  std::unique_ptr<FencedMemory> scratch_;
  std::unique_ptr<FencedMemory> board_;
  std::uint32_t epoch_ = 0;
};

}  // namespace skel::test
