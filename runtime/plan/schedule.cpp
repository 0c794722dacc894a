#include "plan/schedule.hpp"

namespace skel::detail {

Schedule scheduleFor(ScheduleKind kind, bool chunked) {
  using enum Phase::Kind;
  constexpr bool writing = true;
  static constexpr Phase map[] = {{runOnEach, StepKind::map, writing}};
  static constexpr Phase reduce[] = {{returnFromFirst, StepKind::reduce, writing}};
  static constexpr Phase chunkedReduce[] = {
      {runOnEach, StepKind::chunkTotals, writing}, {gatherTotals}, {returnFromFirst, StepKind::reduceTotals}};
  static constexpr Phase scan[] = {{runOnEach, StepKind::scan, writing}};
  static constexpr Phase chunkedScan[] = {{runOnEach, StepKind::chunkTotals},
                                          {gatherTotals},
                                          {runOnFirst, StepKind::prefixTotals},
                                          {handBack},
                                          {runOnEach, StepKind::scan, writing}};
  static constexpr Phase filter[] = {{selectOnEach, StepKind::filter}, {concatenate}};
  static constexpr Phase chunkedScanAndFilter[] = {{runOnEach, StepKind::chunkTotals},   {gatherTotals},
                                                   {runOnFirst, StepKind::prefixTotals}, {handBack},
                                                   {selectOnEach, StepKind::filter},     {concatenate}};
  static constexpr Phase sort[] = {{sortOnEach, StepKind::sort, writing}};
  static constexpr Phase chunkedSort[] = {{sortOnEach, StepKind::sort, writing},
                                          {mergeAcross, StepKind::merge, writing}};
  switch (kind) {
    case ScheduleKind::map: return map;
    case ScheduleKind::reduce: return chunked ? Schedule(chunkedReduce) : reduce;
    case ScheduleKind::scan: return chunked ? Schedule(chunkedScan) : scan;
    case ScheduleKind::filter: return filter;
    case ScheduleKind::scanAndFilter: return chunked ? Schedule(chunkedScanAndFilter) : filter;
    case ScheduleKind::sort: return chunked ? Schedule(chunkedSort) : sort;
  }
  __builtin_unreachable();
}

static std::string toString(StepKind step) {
  switch (step) {
    case StepKind::map: return "map";
    case StepKind::chunkTotals: return "chunkTotals";
    case StepKind::reduce: return "reduce";
    case StepKind::reduceTotals: return "reduceTotals";
    case StepKind::prefixTotals: return "prefixTotals";
    case StepKind::scan: return "scan";
    case StepKind::filter: return "filter";
    case StepKind::sort: return "sort";
    case StepKind::merge: return "merge";
    case StepKind::sample: return "sample";
    case StepKind::rank: return "rank";
  }
  __builtin_unreachable();
}

std::string toString(Schedule schedule) {
  std::string text;
  for (const Phase& phase : schedule) {
    if (!text.empty()) text += "; ";
    const std::string step = toString(phase.step);
    switch (phase.kind) {
      case Phase::Kind::runOnEach: text += "run " + step + " on each"; break;
      case Phase::Kind::gatherTotals: text += "gather totals"; break;
      case Phase::Kind::runOnFirst: text += "run " + step + " on the first"; break;
      case Phase::Kind::handBack: text += "hand back"; break;
      case Phase::Kind::returnFromFirst: text += "return " + step + " from the first"; break;
      case Phase::Kind::selectOnEach: text += "select by " + step + " on each"; break;
      case Phase::Kind::concatenate: text += "concatenate"; break;
      case Phase::Kind::sortOnEach: text += "sort each"; break;
      case Phase::Kind::mergeAcross: text += "merge across"; break;
    }
    if (phase.writesOutputs) text += ", writing";
  }
  return text;
}

}  // namespace skel::detail
