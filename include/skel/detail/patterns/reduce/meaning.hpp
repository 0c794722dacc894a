// What reduce, mapReduce and zipWithReduce mean.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/reduce/descriptor.hpp>

namespace skel::detail {

template <class Site, class A> A totalOfNothing(Where where, const std::optional<A>& start) {
  executeNothing<Site>();
  if (!start) fail(where, "the input is empty and there is no start value to return");
  return A(*start);
}

/// `call` says where the total goes, and `store(total)` puts it there if the job runs sequentially.
template <class Site, class Pattern, class Element, class Init, class A, class F, class Op, class Store,
          class... Views>
void executeReduction(Call call, F& f, Op& op, const std::optional<A>& start, Store store,
                      const Views&... inputs) {
  const Shape shape = detail::commonShape(call.where, inputs...);
  const auto grid = detail::gridOf(shape, inputs...);
  call.count = shape.count;
  call.init = start ? detail::addressOf(*start) : nullptr;
  call.uniform = &grid;
  Operand operands[] = {inputs.operand()...};
  execute<Site, Job<Pattern, !std::is_same_v<Init, NoInit>, Element, Combine<Op, A>>>(
      std::tie(f, op), call, operands, [&](auto first) {
        const auto combine = detail::operatorOf<A>(op);
        const A total =
            treeReduce<A>(shape.count - first, detail::termsOf<Element, A>(f, grid, inputs...), combine);
        store(start ? combine(*start, total) : total);
      });
}

/// Reduces what `Element` makes of the inputs.
template <class Site, class Pattern, class Element, class A, class F, class Op, class Init, class... Views>
A reduceTerms(Where where, F& f, Op& op, const Init& init, const Views&... inputs) {
  const Shape shape = detail::commonShape(where, inputs...);
  const std::optional<A> start = detail::startValue<A>(init);
  if (shape.count == 0) return detail::totalOfNothing<Site>(where, start);

  Fresh<A> result{};
  detail::executeReduction<Site, Pattern, Element, Init>(
      {.where = where, .result = &result}, f, op, start,
      [&](const A& total) { ::new (static_cast<void*>(&result)) A(total); }, inputs...);
  // Afterwards, so that a function that fails has thrown from a device rather than aborted here.
  detail::checkOperatorOnSamples<Site, Element, A>(where, f, op, inputs...);
  return A(result.value());
}

/// Another pattern that fuses as a `total` can run through this too.
template <class Site, class Pattern = patterns::Reduce, class F, class Op, class Init, class... Views>
auto reduceAll(Where where, F& f, Op& op, const Init& init, const Views&... inputs) {
  using Term = TermOf<F, Views...>;
  using A = AccumulatorOf<Op, Term, Init>;
  if constexpr (checkReduction<F, Op, Init, Views...>()) {
    return detail::reduceTerms<Site, Pattern, Produce<F, A, typename Views::Parameter...>, A>(
        where, f, op, init, inputs...);
  } else {
    return mistaken<A>();
  }
}

/// As `reduceAll`, but the total stays where it is made.
template <class Site, class T, class F, class Op, class Init, class... Views>
void reduceIntoScalar(Where where, F& f, Op& op, const Init& init, Vector<T>& out, const Views&... inputs) {
  using Term = TermOf<F, Views...>;
  using A = AccumulatorOf<Op, Term, Init>;
  using Element = Produce<F, A, typename Views::Parameter...>;
  if constexpr (checkReduction<F, Op, Init, Views...>()) {
    static_assert(std::is_convertible_v<const A&, T>, "the total does not convert to the Scalar's type");
    const Shape shape = detail::commonShape(where, inputs...);
    const std::optional<A> start = detail::startValue<A>(init);
    if (shape.count == 0) return out.assign(1, detail::totalOfNothing<Site>(where, start));

    // A Scalar that has been moved from has no element.
    if (out.empty()) out = uninitialized<T>(1);
    if constexpr (!std::is_same_v<A, T>) {
      Vector<A> total;
      detail::reduceIntoScalar<Site>(where, f, op, init, total, inputs...);
      detail::mapInto<Auxiliary<Site>>(where, identity, detail::viewOf(out), detail::readView(total));
    } else {
      // Before, as the functions may capture the Scalar.
      detail::checkOperatorOnSamples<Site, Element, A>(where, f, op, inputs...);
      const ScalarResult result{detail::outputOperand(detail::viewOf(out))};
      detail::executeReduction<Site, patterns::Reduce, Element, Init>(
          {.where = where, .scalars = {&result, 1}}, f, op, start,
          [&](const A& total) { out.assign(1, total); }, inputs...);
    }
  }
}

}  // namespace skel::detail
