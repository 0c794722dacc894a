// The host kernel of Pattern::map.
#pragma once

#include <skel/cpu/elements.hpp>
#include <skel/cpu/loops.hpp>
#include <skel/detail/givens.hpp>

namespace skel::detail::cpu {

/// Calls `visit(cell, i, count)` for the part of each row that the step covers. `cell` is its element `i`.
template <class Visit>
[[gnu::always_inline]] inline void forEachRow(const Step& step, std::uint64_t cols, Visit visit) {
  Cell cell{step.first / cols, step.first % cols};
  for (std::size_t i = 0; i < step.count; cell = {cell.row + 1, 0}) {
    const std::size_t count = lesser(step.count - i, cols - cell.col);
    visit(cell, i, count);
    i += count;
  }
}

// A written operand is the very range of a read one or overlaps none, so elements are independent.
template <class Body> [[gnu::flatten]] void map(const Step& step) {
  const Elements<Body> elements(step);
  if constexpr (Body::traits.usesCell && Body::traits.pattern == Pattern::map) {
    forEachRow(step, load<Grid>(step.image, 0).cols, [&](Cell start, std::size_t first, std::size_t count) {
      forEachIndependent(0, count, [&](std::size_t k) {
        const Cell cell{start.row, start.col + k};
        Context context = elements.context();
        context.cell = &cell;
        elements.runIn(context, first + k);
      });
    });
  } else {
    forEachIndependent<hasShortElement<Body>>(0, step.count, [&](std::size_t i) { elements.run(i); });
  }
}

}  // namespace skel::detail::cpu
