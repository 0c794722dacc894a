// The skeletons over views: check the shapes, describe the job, and say what it means sequentially.
#pragma once

#include <skel/detail/accumulator.hpp>
#include <skel/detail/associativity.hpp>
#include <skel/detail/execute.hpp>
#include <skel/detail/tree.hpp>
#include <skel/detail/views.hpp>

#include <cstring>

namespace skel::detail {

inline constexpr Identity identity;

template <class... F> inline constexpr bool hasFunctionPointer = (std::is_pointer_v<F> || ...);

template <class F, class... Views>
using TermOf = ResultOf<F, Argument<typename Views::Parameter>...>;

template <class F, class... Views> constexpr bool checkElementFunction() {
  constexpr bool callable = requires(F& f) { f(std::declval<Argument<typename Views::Parameter>>()...); };
  static_assert(callable, "the function cannot be called with one element of each input");
  if constexpr (callable) {
    static_assert(!std::is_void_v<std::invoke_result_t<F&, Argument<typename Views::Parameter>...>>,
                  "the function returns nothing; use skel::forEach to run it for its effects");
  }
  return true;
}

template <class Op, class Term, class Init> constexpr bool checkOperator() {
  using A = AccumulatorOf<Op, Term, Init>;
  static_assert(combinesWithoutLoss<Op, A, Term, !std::is_same_v<Init, NoInit>>(),
                "the operator must combine two partial results without loss, as operands are grouped in a "
                "tree; to count or convert elements first, use skel::mapReduce");
  return checkElement<A>();
}

template <class T> T* pointerTo(T&& element) { return __builtin_addressof(element); }
template <class T> T* pointerTo(T& element) { return __builtin_addressof(element); }

/// A function from an index to that element's result.
template <class Element, class Result, class F, class G, class... Views>
auto termsOf(F& f, const Given<G>& given, const Views&... inputs) {
  return [&f, &given, ... elements = inputs.onHost()](std::size_t i) {
    Fresh<Result> term;
    Element::call(f, &given, detail::pointerTo(elements[i])..., &term);
    return Result(term.value());
  };
}

template <class A, class Op> auto operatorOf(Op& op) {
  return [&op](const A& left, const A& right) { return A(op(left, right)); };
}

/// Does nothing unless the file was translated with --check.
template <class Site, class Element, class A, class F, class Op, class... Views>
void checkOperatorOnSamples([[maybe_unused]] Where where, [[maybe_unused]] F& f, [[maybe_unused]] Op& op,
                            [[maybe_unused]] const Views&... inputs) {
#ifdef SKEL_CHECKED
  const Shape shape = detail::commonShape(where, inputs...);
  const Given<Grid> grid{{shape.cols}};
  runSequentially(where, [&](int /*first*/) {
    detail::checkAssociative(where, shape.count, detail::termsOf<Element, A>(f, grid, inputs...),
                             detail::operatorOf<A>(op));
  });
#endif
}

/// Fills `out` only after `produce` has finished, as it may be an input or a capture.
template <class Out, class Produce> void writeAfterReading(const Out& out, Produce produce) {
  using T = typename Out::Value;
  Vector<T> results = uninitialized<T>(out.shape.count);
  produce([target = results.data()](std::size_t i, const T& value) {
    ::new (static_cast<void*>(target + i)) T(value);
  });
  std::memcpy(static_cast<void*>(out.onHost()), results.data(), out.shape.count * sizeof(T));
}

template <class Out> Operand outputOperand(const Out& out) {
  static_assert(!std::is_const_v<typename Out::Parameter>, "skel::into needs something that can be written");
  Operand operand = out.operand();
  operand.access = Access::write;
  return operand;
}

/// Runs an entry that makes one element of `out` each. `onHost` points the Given at host memory.
template <class Site, Pattern How, class Element, class F, class G, class OnHost, class Out, class... Views>
void produceInto(Where where, F& f, Given<G> given, std::span<const Binding> bindings, OnHost onHost,
                 const Out& out, const Views&... inputs) {
  if (out.shape.count == 0) return executeNothing<Site>();
  const void* const functions[] = {detail::addressOf(f)};
  Operand operands[] = {inputs.operand()..., detail::outputOperand(out)};
  execute<Site, Job<How, false, Element, void>, hasFunctionPointer<F>>(
      {where, nullptr, out.shape.count, {}, functions, nullptr, nullptr, &given, bindings}, operands,
      [&](auto first) {
        onHost(given.value);
        detail::writeAfterReading(out, [&](auto store) {
          const auto term = detail::termsOf<Element, typename Out::Value>(f, given, inputs...);
          for (std::size_t i = first; i < out.shape.count; ++i) store(i, term(i));
        });
      });
}

template <class Term, class Out> constexpr bool checkOutput() {
  static_assert(std::is_convertible_v<const Term&, typename Out::Value>,
                "the function's result does not convert to the output's element type");
  return true;
}

template <class Site, class F, class Out, class... Views>
void mapInto(Where where, F& f, const Out& out, const Views&... inputs) {
  static_assert(checkElementFunction<F, Views...>() && checkOutput<TermOf<F, Views...>, Out>());
  const Shape shape = detail::commonShape(where, inputs...);
  requireOutputShape(where, out.shape, shape);
  detail::produceInto<Site, Pattern::map, Produce<F, typename Out::Value, typename Views::Parameter...>>(
      where, f, Given<Grid>{{shape.cols}}, {}, [](Grid& /*grid*/) {}, out, inputs...);
}

template <class Site, class F, class... Views> auto mapToNew(Where where, F& f, const Views&... inputs) {
  return detail::madeInPlace<TermOf<F, Views...>, Views...>(
      detail::commonShape(where, inputs...), [&](ContainerFor<TermOf<F, Views...>, Views...>& result) {
        detail::mapInto<Site>(where, f, detail::viewOf(result), inputs...);
      });
}

/// skelc writes this for `target = call` where the call may only have been recorded.
template <class Container> void assignResult(Container& target, Container&& result) {
  if (detail::readView(target).shape == detail::readView(result).shape &&
      redirectResult(detail::storageOf(result), detail::storageOf(target)))
    return;
  runRecorded();
  target = std::forward<Container>(result);
}

template <class Site, class F, class... Views> void visitAll(Where where, F& f, const Views&... inputs) {
  static_assert(
      requires { f(std::declval<Argument<typename Views::Parameter>>()...); },
      "the function cannot be called with one element of each input");
  using Element = Visit<F, typename Views::Parameter...>;
  const Shape shape = detail::commonShape(where, inputs...);
  if (shape.count == 0) return executeNothing<Site>();

  const void* const functions[] = {detail::addressOf(f)};
  const Given<Grid> grid{{shape.cols}};
  Operand operands[] = {inputs.operand()...};
  execute<Site, Job<Pattern::map, false, Element, void>, hasFunctionPointer<F>>(
      {where, nullptr, shape.count, {}, functions, nullptr, nullptr, &grid}, operands, [&](auto first) {
        [&](const auto... elements) {
          for (std::size_t i = first; i < shape.count; ++i)
            Element::call(f, &grid, detail::pointerTo(elements[i])...);
        }(inputs.onHost()...);
      });
}

template <class Site, class F, class View> auto keepPassing(Where where, F& passes, const View& input) {
  using T = typename View::Value;
  static_assert(checkElementFunction<F, View>());
  Vector<T> kept;
  if (input.shape.count == 0) {
    executeNothing<Site>();
    return kept;
  }

  const Given<Grid> grid{{input.shape.cols}};
  const void* const functions[] = {detail::addressOf(passes)};
  Operand operands[] = {input.operand()};
  execute<Site, Job<Pattern::filter, false, Sift<F, T, typename View::Parameter>, void>,
          hasFunctionPointer<F>>({where,
                                  nullptr,
                                  input.shape.count,
                                  {},
                                  functions,
                                  nullptr,
                                  nullptr,
                                  &grid,
                                  {},
                                  &detail::storageOf(kept)},
                                 operands, [&](auto first) {
                                   const auto elements = input.onHost();
                                   for (std::size_t i = first; i < input.shape.count; ++i) {
                                     const auto& element = elements[i];
                                     const auto argument = [&]() -> decltype(auto) {
                                       return detail::argumentFrom(detail::pointerTo(element), grid.value);
                                     };
                                     if (passes(argument())) kept.push_back(argument());
                                   }
                                 });
  return kept;
}

template <class A, class Init> std::optional<A> startValue(const Init& init) {
  if constexpr (std::is_same_v<Init, NoInit>) {
    return std::nullopt;
  } else {
    return std::optional<A>(std::in_place, static_cast<A>(init));
  }
}

template <class Site, class F, class Op, class Init, class... Views>
auto reduceAll(Where where, F& f, Op& op, const Init& init, const Views&... inputs) {
  using Term = TermOf<F, Views...>;
  using A = AccumulatorOf<Op, Term, Init>;
  static_assert(checkElementFunction<F, Views...>() && checkOperator<Op, Term, Init>());
  using Element = Produce<F, A, typename Views::Parameter...>;
  const Shape shape = detail::commonShape(where, inputs...);
  const std::optional<A> start = detail::startValue<A>(init);
  if (shape.count == 0) {
    executeNothing<Site>();
    if (!start) fail(where, "the input is empty and there is no start value to return");
    return A(*start);
  }

  Fresh<A> result{};
  const Given<Grid> grid{{shape.cols}};
  const void* const functions[] = {detail::addressOf(f), detail::addressOf(op)};
  Operand operands[] = {inputs.operand()...};
  execute<Site, Job<Pattern::reduce, !std::is_same_v<Init, NoInit>, Element, Combine<Op, A>>,
          hasFunctionPointer<F, Op>>(
      {where,
       nullptr,
       shape.count,
       {},
       functions,
       start ? detail::addressOf(*start) : nullptr,
       &result,
       &grid},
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

template <class Site, class Op, class Init, class View>
auto scanToNew(Where where, Op& op, const Init& init, const View& input)
    -> ContainerFor<AccumulatorOf<Op, typename View::Value, Init>, View>;

/// Scans what `Element` makes of each input. Exclusive if there is a start value.
template <class Site, class Element, class F, class Op, class Init, class Out, class View>
void scanTerms(Where where, F& f, Op& op, const Init& init, const Out& out, const View& input) {
  using A = typename Out::Value;
  constexpr bool inclusive = std::is_same_v<Init, NoInit>;
  constexpr Pattern pattern = inclusive ? Pattern::inclusiveScan : Pattern::exclusiveScan;
  const std::optional<A> start = detail::startValue<A>(init);
  const A* const carry = start ? __builtin_addressof(*start) : nullptr;
  const Given<Grid> grid{{input.shape.cols}};
  if constexpr (std::is_same_v<F, const Identity>)
    detail::checkOperatorOnSamples<Site, Element, A>(where, f, op, input);
  const void* const functions[] = {detail::addressOf(f), detail::addressOf(op)};
  Operand operands[] = {input.operand(), detail::outputOperand(out)};
  execute<Site, Job<pattern, !inclusive, Element, Combine<Op, A>>, hasFunctionPointer<F, Op>>(
      {where, nullptr, input.shape.count, {}, functions, carry, nullptr, &grid}, operands, [&](auto first) {
        detail::writeAfterReading(out, [&](auto store) {
          treeScan<inclusive, A>(input.shape.count - first, carry,
                                 detail::termsOf<Element, A>(f, grid, input), detail::operatorOf<A>(op),
                                 store);
        });
      });
}
template <class Site, class Op, class Init, class Out, class View>
void scanInto(Where where, Op& op, const Init& init, const Out& out, const View& input) {
  using A = AccumulatorOf<Op, typename View::Value, Init>;
  static_assert(checkOperator<Op, typename View::Value, Init>());
  requireOutputShape(where, out.shape, input.shape);
  if (input.shape.count == 0) return executeNothing<Site>();

  if constexpr (!std::is_same_v<A, typename Out::Value>) {
    const auto prefixes = detail::scanToNew<Site>(where, op, init, input);
    detail::mapInto<Site>(where, identity, out, detail::readView(prefixes));
  } else {
    detail::scanTerms<Site, Produce<const Identity, A, typename View::Parameter>>(where, identity, op, init,
                                                                                  out, input);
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
