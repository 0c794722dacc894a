// The host kernel of scans. The totals of their chunks come from that of reduce.
#pragma once

#include <skel/detail/patterns/reduce/host_kernel.hpp>
#include <skel/detail/patterns/scan/descriptor.hpp>

namespace skel::detail::cpu {

template <class Body> class Scanner : Reducer<Body> {
  using T = typename Body::Accumulator;
  using Base = Reducer<Body>;
  using Base::forEachChunk, Base::init, Base::op, Base::step_, Base::terms, Base::tilesIn, Base::tileTotals,
      Base::totals;

 public:
  using Base::Base;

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
      treeScan<Body::Pattern::isInclusive, T, leafOf<Body>>(
          count, carry, terms(first), op(), [out](std::size_t i, const T& prefix) { store(out, i, prefix); });
    }
  }
};

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Scan /*pattern*/, const Step& step) {
  static_assert(scheduleOf<Body> == ScheduleKind::scan);
  if (step.kind == StepKind::scan) {
    cpu::Scanner<Body>(step).scan();
  } else if (step.kind == StepKind::prefixTotals) {
    cpu::Scanner<Body>(step).prefixTotals();
  } else {
    hostKernel<Body>(Reduce{}, step);
  }
}

}  // namespace skel::detail::patterns
