// What reduce, mapReduce and zipWithReduce mean.
#pragma once

#include <skel/detail/front/terms.hpp>
#include <skel/detail/patterns/reduce/descriptor.hpp>

namespace skel::detail {

/// Reduces what `Element` makes of the inputs.
template <class Site, class Pattern, class Element, class A, class F, class Op, class Init, class... Views>
A reduceTerms(Where where, F& f, Op& op, const Init& init, const Views&... inputs) {
  const Shape shape = detail::commonShape(where, inputs...);
  const std::optional<A> start = detail::startValue<A>(init);
  if (shape.count == 0) {
    executeNothing<Site>();
    if (!start) fail(where, "the input is empty and there is no start value to return");
    return A(*start);
  }

  Fresh<A> result{};
  const auto grid = detail::gridOf(shape, inputs...);
  Operand operands[] = {inputs.operand()...};
  execute<Site, Job<Pattern, !std::is_same_v<Init, NoInit>, Element, Combine<Op, A>>>(
      std::tie(f, op),
      {.where = where,
       .count = shape.count,
       .init = start ? detail::addressOf(*start) : nullptr,
       .result = &result,
       .uniform = &grid},
      operands, [&](auto first) {
        const auto combine = detail::operatorOf<A>(op);
        const A total =
            treeReduce<A>(shape.count - first, detail::termsOf<Element, A>(f, grid, inputs...), combine);
        ::new (static_cast<void*>(&result)) A(start ? combine(*start, total) : total);
      });
  // Afterwards, so that a function that fails has thrown from a device rather than aborted here.
  detail::checkOperatorOnSamples<Site, Element, A>(where, f, op, inputs...);
  return A(result.value());
}

/// Another pattern that fuses as a `total` can run through this too.
template <class Site, class Pattern = patterns::Reduce, class F, class Op, class Init, class... Views>
auto reduceAll(Where where, F& f, Op& op, const Init& init, const Views&... inputs) {
  using Term = TermOf<F, Views...>;
  using A = AccumulatorOf<Op, Term, Init>;
  static_assert(checkElementFunction<F, Views...>() && checkOperator<Op, Term, Init>());
  return detail::reduceTerms<Site, Pattern, Produce<F, A, typename Views::Parameter...>, A>(where, f, op,
                                                                                            init, inputs...);
}

}  // namespace skel::detail
