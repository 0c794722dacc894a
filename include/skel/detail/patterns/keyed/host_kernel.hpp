// The host kernel of keyed scans and reductions. The totals of their chunks come from that of scan.
#pragma once

#include <skel/detail/patterns/keyed/descriptor.hpp>
#include <skel/detail/patterns/scan/host_kernel.hpp>

namespace skel::detail::cpu {

template <class Body> using ScanOfRuns = BuiltFor<AsScan<Body>, vectorsOf<Body>>;

/// Calls `take(i, prefix)` for each element of a step, with the total up to it or, if not `Inclusive`, before
/// it.
template <class Body, bool Inclusive, class Take> void scanRuns(const Step& step, Take take) {
  using Scan = ScanOfRuns<Body>;
  using Total = typename Scan::Accumulator;
  const Elements<Scan> elements(step);
  const std::size_t size = step.totals == nullptr ? step.count : std::size_t{1} << step.chunkShift;
  for (std::size_t chunk = 0, first = 0; first < step.count; ++chunk, first += size) {
    // The call's first element starts a run, so nothing looks at the value before it.
    const Total carry = step.first + first == 0 ? Total{} : load<Total>(step.totals, chunk);
    treeScan<Inclusive, Total, Body::traits.heavyCombine ? 1 : lesser(leafOf<Scan>, 8)>(
        lesser(step.count - first, size), &carry,
        [&](std::size_t i) { return elements.template term<Total>(first + i); },
        elements.template op<Total>(), [&](std::size_t i, const Total& prefix) { take(first + i, prefix); });
  }
}

template <class Body> void scanEachRun(const Step& step) {
  constexpr bool isExclusive = Body::Pattern::hasStart;
  const Context context = contextOf<Body>(step);
  scanRuns<Body, !isExclusive>(step, [&](std::size_t i, const auto& prefix) {
    store(step.out, i,
          resultFor<Body>(context, prefix.value, isExclusive && startsRun<Body>(context, step.first + i)));
  });
}

template <class Body> void reduceEachRun(const Step& step) {
  const Context context = contextOf<Body>(step);
  std::uint64_t totals = 0;
  std::uint64_t labels = 0;
  bool starts = startsRun<Body>(context, step.first);
  scanRuns<Body, true>(step, [&](std::size_t i, const auto& prefix) {
    const std::uint64_t index = step.first + i;
    if constexpr (Body::Pattern::hasLabels) {
      if (starts) Body::label(context, &index, static_cast<LabelOf<Body>*>(step.kept[1]) + labels++);
    }
    starts = endsRun<Body>(context, index);
    if (starts) store(step.kept[0], totals++, resultFor<Body>(context, prefix.value));
  });
  store(step.out, 0, totals);
  if constexpr (Body::Pattern::hasLabels) store(step.out, 1, labels);
}

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Keyed /*pattern*/, const Step& step) {
  if (step.kind == StepKind::prefixTotals) {
    cpu::Scanner<cpu::ScanOfRuns<Body>>(step).prefixTotals();
  } else if (step.kind == StepKind::chunkTotals || step.kind == StepKind::reduceTotals) {
    hostKernel<cpu::ScanOfRuns<Body>>(Reduce{}, step);
  } else if constexpr (scheduleOf<Body> == ScheduleKind::scan) {
    cpu::scanEachRun<Body>(step);
  } else {
    cpu::reduceEachRun<Body>(step);
  }
}

}  // namespace skel::detail::patterns
