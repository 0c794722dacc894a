// The host kernel of reduce.
#pragma once

#include <skel/detail/contract/tree.hpp>
#include <skel/detail/cpu/tiles.hpp>
#include <skel/detail/patterns/reduce/descriptor.hpp>
#include <skel/detail/patterns/stencil/host_kernel.hpp>

namespace skel::detail::cpu {

/// How many copies of the element function a scalar tree holds.
template <class Body> inline constexpr std::size_t leafOf =
    isFallback<Body> || !Body::traits.unrolls ? 1 : tree::leafSize<typename Body::Accumulator>;

template <class Body> class Reducer {
  using T = typename Body::Accumulator;

 public:
  explicit Reducer(const Step& step) : step_(step), elements_(step) {}

  void chunkTotals() const {
    forEachChunk([&](std::size_t chunk, std::size_t first, std::size_t count) {
      store(step_.out, chunk, total(first, count));
    });
  }

  void reduce() const { finish(total(0, step_.count)); }

  /// For a scan this leaves out the start value, so that the runtime can join any two subtrees.
  void reduceTotals() const {
    const T sum = treeReduce<T, 1>(step_.count, totals(), op());
    if constexpr (scheduleOf<Body> == ScheduleKind::reduce) {
      finish(sum);
    } else {
      store(step_.out, 0, sum);
    }
  }

 protected:
  [[nodiscard]] auto op() const { return elements_.template op<T>(); }

  [[nodiscard]] auto terms(std::size_t first) const {
    return [this, first](std::size_t i) { return elements_.template term<T>(first + i); };
  }

  [[nodiscard]] auto totals() const {
    return [this](std::size_t i) { return load<T>(step_.totals, i); };
  }

  [[nodiscard]] T total(std::size_t first, std::size_t count) const {
    if constexpr (requires { typename Body::StencilBody; }) {
      return totalOfWindows(first, count, typename Body::Operands{});
    } else {
      return totalOfTerms(first, count);
    }
  }

  /// Runs the stencil by its own kernel, a stretch at a time that stays in the cache.
  template <class Result, class... Rest>
  [[nodiscard]] T totalOfWindows(std::size_t first, std::size_t count,
                                 TypeList<Windowed<Result>, Rest...> /*operands*/) const {
    constexpr std::size_t stretch = std::bit_floor(8192 / sizeof(Result) | 1U);
    const auto totalOfStretch = [&](std::size_t k) {
      const std::size_t at = first + k * stretch;
      Result results[stretch];
      void* const ofStencil[] = {nullptr, results};
      Step part = step_;
      part.first += at;
      part.count = lesser(count - k * stretch, stretch);
      part.operands = ofStencil;
      using Windows = BuiltFor<typename Body::StencilBody, vectorsOf<Body>>;
      compiledFor<Windows>([&] { stencil<Windows>(part); });

      [[maybe_unused]] void* const* array = step_.operands;
      void* const operands[] = {
          results, static_cast<std::byte*>(*++array) +
                       (Rest::access == Access::index ? 0 : at * sizeof(typename Rest::Type))...};
      part.operands = operands;
      return Reducer(part).totalOfTerms(0, part.count);
    };
    return treeReduce<T, 1>((count - 1) / stretch + 1, totalOfStretch, op());
  }

  [[nodiscard]] T totalOfTerms(std::size_t first, std::size_t count) const {
    return compiledFor<Body>([&] {
      if constexpr (usesTiles<Body>) {
        Tile<Body> tile(step_);
        return treeReduce<T, 1>(tilesIn(count), tileTotals(tile, first, count), op());
      } else {
        return treeReduce<T, leafOf<Body>>(count, terms(first), op());
      }
    });
  }

  static std::size_t tilesIn(std::size_t count) { return (count - 1) / Tile<Body>::size + 1; }

  static auto tileTotals(Tile<Body>& tile, std::size_t first, std::size_t count) {
    return [&tile, first, count](std::size_t k) {
      return tile.build(first + k * Tile<Body>::size, lesser(count - k * Tile<Body>::size, Tile<Body>::size));
    };
  }

  /// Meaningless without Traits::hasInit.
  [[nodiscard]] T init() const {
    if constexpr (Body::traits.hasInit) {
      return load<T>(step_.argBlock + Body::traits.initOffset, 0);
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

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Reduce /*pattern*/, const Step& step) {
  static_assert(scheduleOf<Body> == ScheduleKind::reduce || scheduleOf<Body> == ScheduleKind::scan);
  const cpu::Reducer<Body> reducer(step);
  if (step.kind == StepKind::chunkTotals) {
    reducer.chunkTotals();
  } else if (step.kind == StepKind::reduceTotals) {
    reducer.reduceTotals();
  } else if constexpr (scheduleOf<Body> == ScheduleKind::reduce) {
    reducer.reduce();
  }
}

}  // namespace skel::detail::patterns
