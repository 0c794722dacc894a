// The kernels of the `cpu` and `sim` devices: runOnHost<Body> is a HostKernel (step.hpp).
#pragma once

#include <skel/cpu/elements.hpp>
#include <skel/cpu/pairs.hpp>
#include <skel/cpu/rows.hpp>
#include <skel/detail/tree.hpp>

namespace skel::detail {
namespace cpu {

template <class Body> void map(const Step& step) {
  const Elements<Body> elements(step);
  const std::size_t count = step.count;
  // A written operand is the very range of a read one or overlaps none, so iterations are independent.
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // nvcc does not know the next pragma, but passes it on.
#endif
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (std::size_t i = 0; i < count; ++i) elements.run(i);
#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif
}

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

/// The steps of a reduction or scan.
template <class Body> class Folds {
  using T = typename Body::Accumulator;

 public:
  explicit Folds(const Step& step) : step_(step), elements_(step) {}

  void chunkTotals() const {
    forEachChunk([&](std::size_t chunk, std::size_t first, std::size_t count) {
      store(step_.out, chunk, total(first, count));
    });
  }

  void reduce() const { finish(total(0, step_.count)); }

  void reduceTotals() const { finish(treeReduce<T>(step_.count, totals(), op())); }

  void prefixTotals() const {
    const T start = init();
    treeScan<false, T>(step_.count, Body::traits.hasInit ? &start : nullptr, totals(), op(),
                       [&](std::size_t i, const T& prefix) { store(step_.totals, i, prefix); });
  }

  void scan() const {
    forEachChunk([&](std::size_t chunk, std::size_t first, std::size_t count) {
      const T carry = step_.totals == nullptr ? init() : load<T>(step_.totals, chunk);
      const bool hasCarry = Body::traits.hasInit || step_.first + first != 0;
      treeScan<Body::traits.pattern == Pattern::inclusiveScan, T>(
          count, hasCarry ? &carry : nullptr, terms(first), op(),
          [out = step_.out, first](std::size_t i, const T& prefix) { store(out, first + i, prefix); });
    });
  }

 private:
  [[nodiscard]] auto op() const {
    return [this](const T& left, const T& right) {
      T result{};
      Body::combine(elements_.context(), &left, &right, &result);
      return result;
    };
  }

  [[nodiscard]] auto terms(std::size_t first) const {
    return [this, first](std::size_t i) {
      T term{};
      elements_.run(first + i, &term);
      return term;
    };
  }

  [[nodiscard]] auto totals() const {
    return [this](std::size_t i) { return load<T>(step_.totals, i); };
  }

  [[nodiscard]] T total(std::size_t first, std::size_t count) const {
    return treeReduce<T>(count, terms(first), op());
  }

  /// Meaningless without Traits::hasInit.
  [[nodiscard]] T init() const {
    if constexpr (Body::traits.hasInit) {
      return load<T>(step_.image + Body::traits.initOffset, 0);
    } else {
      return T{};
    }
  }

  void finish(T sum) const {
    if constexpr (requires { &Body::prependStarts; }) Body::prependStarts(elements_.context(), &sum);
    store(step_.out, 0, Body::traits.hasInit ? op()(init(), sum) : sum);
  }

  template <class Visit> void forEachChunk(Visit visit) const {
    const bool whole = step_.kind == StepKind::scan && step_.totals == nullptr;
    const std::size_t size = whole ? step_.count : std::size_t{1} << step_.chunkShift;
    for (std::size_t chunk = 0, first = 0; first < step_.count; ++chunk, first += size) {
      const std::size_t rest = step_.count - first;
      visit(chunk, first, rest < size ? rest : size);
    }
  }

  const Step& step_;
  Elements<Body> elements_;
};

}  // namespace cpu

/// Runs a step of a kind that Body's pattern has.
template <class Body> void runOnHost(const Step& step) {
  if constexpr (Body::traits.pattern == Pattern::pairs) {
    cpu::pairs<Body>(step);
  } else if constexpr (Body::traits.pattern == Pattern::rows) {
    cpu::rows<Body>(step, typename Body::Operands{});
  } else if constexpr (Body::traits.pattern == Pattern::filter) {
    cpu::filter<Body>(step);
  } else if constexpr (isMap(Body::traits.pattern)) {
    cpu::map<Body>(step);
  } else {
    const cpu::Folds<Body> folds(step);
    if (step.kind == StepKind::chunkTotals) {
      folds.chunkTotals();
    } else if constexpr (Body::traits.pattern == Pattern::reduce) {
      step.kind == StepKind::reduce ? folds.reduce() : folds.reduceTotals();
    } else {
      step.kind == StepKind::scan ? folds.scan() : folds.prefixTotals();
    }
  }
}

}  // namespace skel::detail
