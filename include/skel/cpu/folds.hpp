// The host kernels of reductions and scans.
#pragma once

#include <skel/cpu/stencil.hpp>
#include <skel/cpu/tiles.hpp>
#include <skel/detail/tree.hpp>

namespace skel::detail::cpu {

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

  /// For a scan this leaves out the start value, so that the runtime can join any two subtrees.
  void reduceTotals() const {
    const T sum = treeReduce<T, 1>(step_.count, totals(), op());
    if constexpr (Body::traits.pattern == Pattern::reduce) {
      finish(sum);
    } else {
      store(step_.out, 0, sum);
    }
  }

  void prefixTotals() const {
    const T start = init();
    treeScan<false, T, 1>(step_.count, Body::traits.hasInit ? &start : nullptr, totals(), op(),
                          [&](std::size_t i, const T& prefix) { store(step_.totals, i, prefix); });
  }

  void scan() const {
    forEachChunk([&](std::size_t chunk, std::size_t first, std::size_t count) {
      const T carry = step_.totals == nullptr ? init() : load<T>(step_.totals, chunk);
      const bool hasCarry = Body::traits.hasInit || step_.first + first != 0;
      scanRun(first, count, hasCarry ? &carry : nullptr);
    });
  }

 private:
  [[nodiscard]] auto op() const { return elements_.template op<T>(); }

  [[nodiscard]] auto terms(std::size_t first) const {
    return [this, first](std::size_t i) { return elements_.template term<T>(first + i); };
  }

  [[nodiscard]] auto totals() const {
    return [this](std::size_t i) { return load<T>(step_.totals, i); };
  }

  [[nodiscard]] T total(std::size_t first, std::size_t count) const {
    if constexpr (requires { typename Body::Window; }) {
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
      stencil<typename Body::Window>(part);

      [[maybe_unused]] void* const* array = step_.operands;
      void* const operands[] = {
          results, static_cast<std::byte*>(*++array) +
                       (Rest::access == Access::index ? 0 : at * sizeof(typename Rest::Type))...};
      part.operands = operands;
      return Folds(part).totalOfTerms(0, part.count);
    };
    return treeReduce<T, 1>((count - 1) / stretch + 1, totalOfStretch, op());
  }

  [[nodiscard, gnu::noinline]] T totalOfTerms(std::size_t first, std::size_t count) const {
    if constexpr (usesTiles<Body>) {
      Tile<Body> tile(step_);
      return treeReduce<T, 1>(tilesIn(count), tileTotals(tile, first, count), op());
    } else {
      return treeReduce<T>(count, terms(first), op());
    }
  }

  void scanRun(std::size_t first, std::size_t count, const T* carry) const {
    void* const out = static_cast<std::byte*>(step_.out) + first * sizeof(T);
    if constexpr (usesTiles<Body>) {
      Tile<Body> tile(step_);
      const auto build = tileTotals(tile, first, count);
      treeScan<false, T, 1>(
          tilesIn(count), carry,
          [&](std::size_t k) {
            const T total = build(k);
            // treeScan has no prefix to hand to this tile.
            if (k == 0 && carry == nullptr) tile.scan(nullptr, out);
            return total;
          },
          op(),
          [&](std::size_t k, const T& prefix) {
            tile.scan(&prefix, static_cast<std::byte*>(out) + k * Tile<Body>::size * sizeof(T));
          });
    } else {
      treeScan<Body::traits.pattern == Pattern::inclusiveScan, T>(
          count, carry, terms(first), op(), [out](std::size_t i, const T& prefix) { store(out, i, prefix); });
    }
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

}  // namespace skel::detail::cpu
