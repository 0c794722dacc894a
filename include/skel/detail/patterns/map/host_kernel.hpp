// The host kernel of map.
#pragma once

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/map/descriptor.hpp>

namespace skel::detail::cpu {

/// Calls `visit(cell, i, count)` for the part of each row that the step covers. `cell` is its element `i`.
template <unsigned Rank, class Visit>
void forEachRow(const Step& step, const Grid& grid, Visit visit) {
  std::uint64_t row = step.first / grid.cols;
  std::uint64_t col = step.first % grid.cols;
  for (std::size_t i = 0; i < step.count; ++row, col = 0) {
    const std::size_t count = lesser(step.count - i, grid.cols - col);
    visit(grid.cellAt<Rank>(row, col), i, count);
    i += count;
  }
}

// A written operand is the very range of a read one or overlaps none, so elements are independent.
template <class Body> void map(const Step& step) {
  const Elements<Body> elements(step);
  if constexpr (Body::traits.hasSteps) {
    // Elements that lie apart gain little from vectors.
    if (!load<Grid>(step.argBlock, 0).hasUnitSteps) {
      for (std::size_t i = 0; i < step.count; ++i) elements.run(i);
      return;
    }
  }
  if constexpr (Body::traits.usesCell) {
    forEachRow<Body::traits.rank>(
        step, load<Grid>(step.argBlock, 0), [&](Cell start, std::size_t first, std::size_t count) {
          elements.runEach(first, count, [&](Context& context, std::size_t k) __attribute__((always_inline)) {
            context.hasUnitSteps = context.hasCell = true;
            context.cell = start;
            context.cell.col += k;
          });
        });
  } else {
    elements.runEach(0, step.count, [](Context& context, std::size_t /*k*/) __attribute__((always_inline)) {
      context.hasUnitSteps = Body::traits.hasSteps;
    });
  }
}

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Map /*pattern*/, const Step& step) { cpu::map<Body>(step); }

}  // namespace skel::detail::patterns
