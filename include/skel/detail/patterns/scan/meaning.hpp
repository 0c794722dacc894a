// What scan and exclusiveScan mean.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/scan/descriptor.hpp>

namespace skel::detail {

template <class Site, class Op, class Init, class View>
auto scanToNew(Where where, Op& op, const Init& init, const View& input)
    -> ContainerFor<AccumulatorOf<Op, typename View::Value, Init>, View>;

/// Scans what `Element` makes of the inputs. Exclusive if there is a start value.
template <class Site, class Element, class F, class Op, class Init, class Out, class... Views>
void scanTerms(Where where, F& f, Op& op, const Init& init, const Out& out, const Views&... inputs) {
  using A = typename Out::Value;
  constexpr bool inclusive = std::is_same_v<Init, NoInit>;
  using Pattern = std::conditional_t<inclusive, patterns::InclusiveScan, patterns::ExclusiveScan>;
  const std::optional<A> start = detail::startValue<A>(init);
  const A* const carry = start ? __builtin_addressof(*start) : nullptr;
  const Shape shape = detail::commonShape(where, inputs...);
  const auto grid = detail::gridOf(shape, inputs...);
  if constexpr (std::is_same_v<F, const Identity>)
    detail::checkOperatorOnSamples<Site, Element, A>(where, f, op, inputs...);
  Operand operands[] = {inputs.operand()..., detail::outputOperand(out)};
  execute<Site, Job<Pattern, !inclusive, Element, Combine<Op, A>>>(
      std::tie(f, op), {.where = where, .count = shape.count, .init = carry, .uniform = &grid}, operands,
      [&](auto first) {
        detail::writeAfterReading(out, [&](auto store) {
          treeScan<inclusive, A>(shape.count - first, carry, detail::termsOf<Element, A>(f, grid, inputs...),
                                 detail::operatorOf<A>(op), store);
        });
      });
}

template <class Site, class Op, class Init, class Out, class View>
void scanInto(Where where, Op& op, const Init& init, const Out& out, const View& input) {
  using A = AccumulatorOf<Op, typename View::Value, Init>;
  if constexpr (checkOperator<Op, typename View::Value, Init>() && checkOutput<A, Out>()) {
    requireOutputShape(where, out.shape, input.shape);
    if (input.shape.count == 0) return executeNothing<Site>();

    if constexpr (!std::is_same_v<A, typename Out::Value>) {
      const auto prefixes = detail::scanToNew<Site>(where, op, init, input);
      detail::mapInto<Auxiliary<Site>>(where, identity, out, detail::readView(prefixes));
    } else {
      detail::scanTerms<Site, Produce<const Identity, A, typename View::Parameter>>(where, identity, op, init,
                                                                                    out, input);
    }
  }
}

template <class Site, class Op, class Init, class View>
auto scanToNew(Where where, Op& op, const Init& init, const View& input)
    -> ContainerFor<AccumulatorOf<Op, typename View::Value, Init>, View> {
  auto result = uninitializedFor<AccumulatorOf<Op, typename View::Value, Init>, View>(input.shape);
  detail::scanInto<Site>(where, op, init, detail::viewOf(result), input);
  return result;
}

}  // namespace skel::detail
