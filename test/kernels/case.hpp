// A Body with its types erased, so that one harness checks every Body on every device.
#pragma once

#include <skel/detail/contract/step.hpp>

#include <span>
#include <string_view>

namespace skel::test {

struct OperandShape {
  detail::Access access;
  std::size_t size;
  std::size_t align;
};

/// How every test Body's argument block starts.
struct ImageHeader {
  /// An element with an index of `end` or more fails.
  std::uint64_t end;
};

/// What a test Body writes to Context::failure.
enum Failure : std::uint8_t { noFailure, elementPastTheEnd, operandsNotAdjacent };

struct Case {
  const char* name;
  detail::Traits traits;
  detail::ScheduleKind schedule;
  bool isInclusive;
  std::span<const OperandShape> operands;
  /// Zero for a map.
  std::size_t accumulatorSize;
  std::size_t accumulatorAlign;

  /// `arguments` has a pointer for each operand, then one for the term.
  void (*element)(const detail::Context&, void* const* arguments);
  void (*combine)(const detail::Context&, const void* left, const void* right, void* result);

  detail::HostKernel host;
  detail::GpuKernel fibers;
};

std::span<const Case> cases();
const Case& caseNamed(std::string_view name);

/// For each of cases(), its kernel as nvcc compiled it.
std::span<const detail::GpuKernel> cudaKernels();

}  // namespace skel::test
