// The steps that a call takes on each device, as plain values without addresses.
#pragma once

#include "partition.hpp"

#include <skel/detail/call.hpp>

namespace skel::detail {

/// How much work a call is for each element.
struct Workload {
  /// A user function loops or is very long.
  bool heavy = false;
  /// Those of its operands, and as many as could be moved while it computes.
  std::size_t bytesPerElement = 0;
};

Workload workloadOf(const Call& call);

/// How many of `available` host threads are worth waking for `count` elements. At least one.
std::size_t threadsWorthUsing(Workload workload, std::size_t count, std::size_t available);

/// The chunks in which host threads share a scan that is one step (scan_relay.hpp).
std::uint8_t relayChunkShift(Workload workload, std::size_t count, std::size_t threads);

/// A map or filter is one step on each device. So is a scan on one device, and a reduction that one GPU or
/// one thread runs. Any other is `chunked()`: `totalsStep` on each device, the totals gathered on the first,
/// `combineStep` there, and for a scan the totals handed back and `mainStep` on each device.
class Plan {
 public:
  /// `threads` is the most host threads that one device would use for the call.
  Plan(Pattern pattern, std::size_t count, Shares shares, std::size_t threads);

  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] bool chunked() const { return chunked_; }
  /// Where a device's chunk totals lie among all of them.
  [[nodiscard]] Range chunks(std::size_t device) const;
  [[nodiscard]] std::size_t chunkCount() const;

  [[nodiscard]] Step totalsStep(std::size_t device) const;
  [[nodiscard]] Step combineStep() const;
  /// The `map`, `filter` or `scan`, or the `reduce` that is not chunked.
  [[nodiscard]] Step mainStep(std::size_t device) const;

 private:
  [[nodiscard]] Step stepOver(StepKind kind, Range range) const;

  Pattern pattern_;
  Partition partition_;
  bool chunked_;
  std::uint8_t chunkShift_;
};

constexpr bool isScan(Pattern pattern) {
  return pattern == Pattern::inclusiveScan || pattern == Pattern::exclusiveScan;
}
constexpr bool reads(Access access) { return access == Access::read || access == Access::update; }
constexpr bool writes(Access access) { return access == Access::write || access == Access::update; }

/// Where an operand's elements are or would be in host memory, as addresses. Empty if it has none yet.
Range hostAddresses(const Operand& operand, std::size_t count);

/// Whether `input` must be copied aside: the call writes to some of it other than element for element.
bool isOverwritten(const Operand& input, const Call& call);

}  // namespace skel::detail
