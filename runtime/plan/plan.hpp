// The steps that a call takes on each device, as plain values without addresses.
#pragma once

#include "plan/operands.hpp"
#include "plan/partition.hpp"
#include "plan/schedule.hpp"

namespace skel::detail {

/// How much work a call is for each element.
struct Workload {
  /// A user function loops or is very long.
  bool heavy = false;
  /// The bytes of the operands, plus as many as could be moved in the time that the arithmetic takes.
  std::size_t bytesPerElement = 0;
};

Workload workloadOf(const Call& call);

/// How many of `available` host threads are worth waking for `count` elements. At least one.
std::size_t threadsWorthUsing(Workload workload, std::size_t count, std::size_t available);

/// The chunks in which host threads share a scan that is one step (scan_relay.hpp).
std::uint8_t relayChunkShift(Workload workload, std::size_t count, std::size_t threads);

/// The part of `step` that covers `elements` of it, which start on a chunk boundary if it has totals.
/// `addresses` has room for those of its operands and of what it keeps.
Step partOfStep(const Call& call, Step step, Range elements, std::span<void*> addresses);

/// A call whose data fits its devices: its blocks, its chunks, and the schedule that suits them.
class Plan {
 public:
  /// `threads` is the most host threads that one device would use for the call.
  Plan(ScheduleKind kind, Partition partition, std::size_t threads);

  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Schedule schedule() const { return schedule_; }
  /// Where a part's chunk totals lie among all of them.
  [[nodiscard]] Range chunks(std::size_t part) const;
  [[nodiscard]] std::size_t chunkCount() const;

  /// The step that a phase runs on one part's device.
  [[nodiscard]] Step step(const Phase& phase, std::size_t part) const;

 private:
  Partition partition_;
  Schedule schedule_;
  std::uint8_t chunkShift_;
};

}  // namespace skel::detail
