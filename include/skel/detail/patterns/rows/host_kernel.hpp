// The host kernel of rows.
#pragma once

#include <skel/detail/contract/tree.hpp>
#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/rows/descriptor.hpp>

namespace skel::detail::cpu {

template <class Body, class In> void rows(const Step& step, TypeList<Read<In>> /*operands*/) {
  using T = typename Body::Accumulator;
  constexpr std::size_t subtree = rowSubtree<In, T>;
  const Context context = contextOf<Body>(step);
  const auto axis = load<Axis<In>>(step.argBlock, 0);
  const auto op = [&](const T& left, const T& right) {
    T result{};
    Body::combine(context, &left, &right, &result);
    return result;
  };
  for (std::size_t i = 0; i < step.count; ++i) {
    const std::size_t skipped = (step.first + i) % axis.groups * subtree;
    const std::size_t start = (step.first + i) / axis.groups * axis.length + skipped;
    const auto term = [&](std::size_t k) {
      const In element = load<In>(axis.elements, start + k);
      T converted{};
      Body::element(context, &element, &converted);
      return converted;
    };
    const std::size_t rest = axis.length - skipped;
    store(step.operands[1], i, treeReduce<T>(rest < subtree ? rest : subtree, term, op));
  }
}

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Rows /*pattern*/, const Step& step) {
  cpu::rows<Body>(step, typename Body::Operands{});
}

}  // namespace skel::detail::patterns
