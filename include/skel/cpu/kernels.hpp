// The kernels of the `cpu` and `sim` devices: runOnHost<Body> is a HostKernel (step.hpp).
#pragma once

#include <skel/cpu/elements.hpp>
#include <skel/cpu/folds.hpp>
#include <skel/cpu/map.hpp>
#include <skel/cpu/pairs.hpp>
#include <skel/cpu/rows.hpp>
#include <skel/cpu/stencil.hpp>

namespace skel::detail {
namespace cpu {

template <class Body> void filter(const Step& step) {
  using T = typename Body::Kept;
  const Elements<Body> elements(step);
  std::uint64_t kept = 0;
  for (std::size_t i = 0; i < step.count; ++i) {
    T value{};
    std::uint8_t passes = 0;
    elements.run(i, &value, &passes);
    // Storing a small value for nothing costs less than a branch that cannot be predicted.
    if (sizeof(T) <= 32 || passes != 0) store(step.kept, kept, value);
    kept += passes;
  }
  store(step.out, 0, kept);
}

}  // namespace cpu

/// Runs a step of a kind that Body's pattern has.
template <class Body> void runOnHost(const Step& step) {
  if constexpr (Body::traits.pattern == Pattern::pairs) {
    cpu::pairs<Body>(step);
  } else if constexpr (Body::traits.pattern == Pattern::rows) {
    cpu::rows<Body>(step, typename Body::Operands{});
  } else if constexpr (Body::traits.pattern == Pattern::filter) {
    cpu::filter<Body>(step);
  } else if constexpr (Body::traits.pattern == Pattern::stencil) {
    cpu::stencil<Body>(step);
  } else if constexpr (isMap(Body::traits.pattern)) {
    cpu::map<Body>(step);
  } else {
    const cpu::Folds<Body> folds(step);
    if (step.kind == StepKind::chunkTotals) {
      folds.chunkTotals();
    } else if (step.kind == StepKind::reduceTotals) {
      folds.reduceTotals();
    } else if constexpr (Body::traits.pattern == Pattern::reduce) {
      folds.reduce();
    } else {
      step.kind == StepKind::scan ? folds.scan() : folds.prefixTotals();
    }
  }
}

}  // namespace skel::detail
