// Scans and reductions that start again at each run of neighbouring elements. The Uniform is a Runs.
//
// `element` takes an index and a value and makes a term of it, and `combine` joins two terms. The entry
// `starts(context, index, result)` says whether an element is the first of its run.
#pragma once

#include <skel/detail/patterns/keyed/runs.hpp>

namespace skel::detail::patterns {

struct Keyed {
  template <class Term> using Total = RunTotal<Term>;
  /// Whether the Uniform's start value comes before each run.
  static constexpr bool hasStart = false;
  /// Whether the entry `label(context, index, result)` gives each run's key, which is kept beside its total.
  static constexpr bool hasLabels = false;
  /// Whether the Uniform's keys are StartBits, which a kernel may then read by words.
  static constexpr bool hasMarks = false;
};

struct ScanRuns : Keyed {
  static constexpr Descriptor descriptor{
      .schedule = ScheduleKind::scan, .fusion = Fusion::keyed, .terms = 1, .kernelsReadUniform = true};
};

struct ExclusiveScanRuns : ScanRuns {
  static constexpr bool hasStart = true;
};

/// Keeps the total of each run.
struct ReduceRuns : Keyed {
  static constexpr Descriptor descriptor{.schedule = ScheduleKind::scanAndFilter,
                                         .fusion = Fusion::keyed,
                                         .terms = 1,
                                         .kernelsReadUniform = true};
};

struct ReduceByKey : ReduceRuns {
  static constexpr bool hasLabels = true;
};

struct ReduceSegments : ReduceRuns {
  static constexpr bool hasStart = true;
  static constexpr bool hasMarks = true;
};

}  // namespace skel::detail::patterns
