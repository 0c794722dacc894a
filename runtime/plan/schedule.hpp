// The order of a call's work, as a short list of phases. The resident executor runs them on the devices'
// blocks and the streamed one on chunks; a "part" below is either of those.
#pragma once

#include <skel/detail/contract/call.hpp>

#include <span>
#include <string>

namespace skel::detail {

struct Phase {
  enum class Kind : std::uint8_t {
    runOnEach,        ///< Runs the step on each part.
    gatherTotals,     ///< Copies every chunk's total to the first device.
    runOnFirst,       ///< Runs the step there, on the gathered totals.
    handBack,         ///< Returns to each part what has become of its totals.
    returnFromFirst,  ///< Runs the step on the first device, and waits for the call's result.
    selectOnEach,     ///< Runs the step on each part, and learns how many elements it has produced.
    concatenate,      ///< Joins those elements, in order, into the call's new containers.
    sortOnEach,       ///< Sorts each part by itself.
    mergeAcross,      ///< Gives each part its share of the merge of all parts.
  };

  Kind kind;
  /// Phases that only move data ignore this.
  StepKind step = StepKind::map;
  /// Whether the step stores to the operands that the call writes, if it has any.
  bool writesOutputs = false;

  [[nodiscard]] bool runsOnEach() const { return kind == Kind::runOnEach || kind == Kind::selectOnEach; }
  [[nodiscard]] bool runsOnFirst() const { return kind == Kind::runOnFirst || kind == Kind::returnFromFirst; }
};

using Schedule = std::span<const Phase>;

/// A call is `chunked` if it is split, so that its chunks' totals, or its sorted runs, have to be combined.
Schedule scheduleFor(ScheduleKind kind, bool chunked);

/// Whether the schedule needs memory for a total of each chunk.
inline bool hasTotals(Schedule schedule) { return schedule.front().step == StepKind::chunkTotals; }

/// Whether a call ends by waiting for a value from its devices, which it stores at Call::result.
inline bool returnsValue(ScheduleKind kind) {
  return scheduleFor(kind, false).back().kind == Phase::Kind::returnFromFirst;
}

/// The size of what Backend::reduce returns for a step.
inline std::size_t resultBytes(const Program& program, const Step& step) {
  return step.kind == StepKind::filter ? step.keptCount * sizeof(std::uint64_t) : program.accumulatorSize;
}

/// For example, "select by filter on each; concatenate".
std::string toString(Schedule schedule);

}  // namespace skel::detail
