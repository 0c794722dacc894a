// The host kernels of rows and columns.
#pragma once

#include <skel/detail/contract/tree.hpp>
#include <skel/detail/patterns/map/host_kernel.hpp>
#include <skel/detail/patterns/rows/descriptor.hpp>
#include <skel/detail/patterns/rows/terms.hpp>

namespace skel::detail::patterns {

template <class Body> void hostKernel(Rows /*pattern*/, const Step& step) {
  using From = Sources<Body>;
  using T = typename Body::Accumulator;
  constexpr std::size_t subtree = rowSubtree<typename From::Input, T>;
  const Context context = cpu::contextOf<Body>(step);
  const Axis axis = From::axis(step.argBlock);
  for (std::size_t i = 0; i < step.count; ++i) {
    const std::size_t row = (step.first + i) / axis.groups;
    const std::size_t skipped = (step.first + i) % axis.groups * subtree;
    cpu::store(step.operands[From::count], i,
               treeReduce<T>(
                   cpu::lesser(axis.length - skipped, subtree),
                   [&](std::size_t k) { return From::term(context, row, skipped + k); },
                   [&](const T& left, const T& right) { return From::join(context, left, right); }));
  }
}

template <class Body> void hostKernel(Columns /*pattern*/, const Step& step) {
  hostKernel<cpu::BuiltFor<AsColumnMap<Body>, cpu::vectorsOf<Body>>>(Map{}, asColumnMap<Body>(step));
}

}  // namespace skel::detail::patterns
