// Checks of a call's functions and arguments. Each is true, or fails one static_assert that says what was
// probably meant. A skeleton compiles the rest of its meaning only if they hold.
#pragma once

#include <skel/detail/front/accumulator.hpp>
#include <skel/detail/front/views.hpp>

namespace skel::detail {

template <class F, class... Views> using TermOf = ResultOf<F, Argument<typename Views::Parameter>...>;

template <class F, class... Arguments>
concept Takes = requires(F& f) { f(std::declval<Arguments>()...); };

/// Fits any parameter. A generic lambda would compile its body for that, and so is tried with a real element.
template <class F, class Element> using AnyArgument =
    std::conditional_t<std::is_pointer_v<F> || requires { &F::operator(); }, Mistaken, Element>;

template <class F, class First, class... Rest> constexpr void explainArguments() {
  using Any = AnyArgument<F, First>;
  if constexpr (Takes<F, Any, AnyArgument<F, Rest>..., Any> ||
                Takes<F, Any, AnyArgument<F, Rest>..., Any, Any>) {
    constexpr bool isCell =
        std::is_same_v<First, Index2> || std::is_same_v<First, Index3> || std::is_same_v<First, Index4>;
    static_assert(!isCell,
                  "indices of several dimensions are one argument; take a skel::Index2 (or Index3, Index4), "
                  "with members row and col");
    static_assert(isCell,
                  "the function has more parameters than the call has inputs; skel::zipWith and "
                  "skel::forEach take one input for each, and skel::indices(n) gives the index");
  } else if constexpr (Takes<F, AnyArgument<F, Rest>...>) {
    static_assert(
        never<F>,
        "the function has fewer parameters than the call has inputs; it is given one element of each");
  } else if constexpr (Takes<F, std::remove_cvref_t<First>&, std::remove_cvref_t<Rest>&...>) {
    static_assert(never<F>,
                  "the function takes an element by a reference that is not const; only skel::forEach may "
                  "change elements, and only of a container that is not const");
  } else {
    static_assert(never<F>,
                  "the function cannot be called with one element of each input; compare its parameters with "
                  "their types");
  }
}

template <class F, class... Views> constexpr bool checkCallable() {
  if constexpr (anyIsMistaken<typename Views::Value...>) {
    return false;
  } else if constexpr (!Takes<F, Argument<typename Views::Parameter>...>) {
    detail::explainArguments<F, Argument<typename Views::Parameter>...>();
    return false;
  } else {
    return true;
  }
}

template <class F, class... Views> constexpr bool checkElementFunction() {
  if constexpr (checkCallable<F, Views...>()) {
    constexpr bool returnsNothing =
        std::is_void_v<std::invoke_result_t<F&, Argument<typename Views::Parameter>...>>;
    static_assert(!returnsNothing,
                  "the function returns nothing; use skel::forEach to run it for its effects");
    return !returnsNothing;
  } else {
    return false;
  }
}

template <class F, class... Views> constexpr bool checkPredicate() {
  if constexpr (checkElementFunction<F, Views...>()) {
    constexpr bool decides = std::is_constructible_v<bool, TermOf<F, Views...>>;
    static_assert(decides,
                  "the function must return whether an element is kept; use skel::map to change elements");
    return decides;
  } else {
    return false;
  }
}

template <class Init> constexpr bool checkStartValue() {
  // A std::array may be both.
  constexpr bool isInput =
      SkeletonInput<Init> && (!std::is_trivially_destructible_v<Init> || !std::ranges::range<Init>);
  static_assert(!isInput,
                "an input stands where the start value belongs; for more inputs, reduce the result of "
                "skel::zipWith, which is fused");
  static_assert(!isInto<Init>,
                "skel::into stands where the start value belongs; a reduction goes into a skel::Scalar");
  return !isInput && !isInto<Init>;
}

template <class Op, class Term, class Init> constexpr bool checkOperator() {
  using A = AccumulatorOf<Op, Term, Init>;
  using First = std::conditional_t<std::is_same_v<Init, NoInit>, Term, Init>;
  if constexpr (anyIsMistaken<Term> || !checkStartValue<Init>()) {
    return false;
  } else if constexpr (!Takes<Op, const First&, const Term&> && !Takes<Op, const Term&, const Term&>) {
    static_assert(never<Op>,
                  "the operator must take two elements and return their combination; a function of one "
                  "belongs in skel::map or skel::mapReduce");
    return false;
  } else if constexpr (!combinesWithoutLoss<Op, A, Term, !std::is_same_v<Init, NoInit>>()) {
    static_assert(never<Op>,
                  "the operator must combine two partial results without loss, as operands are grouped in a "
                  "tree; to count or convert elements first, use skel::mapReduce");
    return false;
  } else if constexpr (!std::is_same_v<Init, NoInit> &&
                       !requires(const Init& init) { static_cast<A>(init); }) {
    static_assert(never<Op>, "the start value does not convert to the type that the operator returns");
    return false;
  } else {
    return checkElement<A>();
  }
}

/// For a function whose results an operator combines.
template <class F, class Op, class Init, class... Views> constexpr bool checkReduction() {
  if constexpr (!checkStartValue<Init>()) {
    return false;
  } else {
    return checkElementFunction<F, Views...>() && checkOperator<Op, TermOf<F, Views...>, Init>();
  }
}

template <class Term, class Out> constexpr bool checkOutput() {
  constexpr bool converts = std::is_convertible_v<const Term&, typename Out::Value>;
  constexpr bool isConst = std::is_const_v<typename Out::Parameter>;
  constexpr bool isReported = anyIsMistaken<Term, typename Out::Value>;
  static_assert(isReported || !isConst, "skel::into needs something that can be written");
  static_assert(isReported || isConst || converts,
                "the function's result does not convert to the output's element type");
  return !isReported && !isConst && converts;
}

}  // namespace skel::detail
