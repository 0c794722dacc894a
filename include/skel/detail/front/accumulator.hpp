// The type in which a reduction or scan accumulates, and the check that an operator can work in it.
#pragma once

#include <skel/detail/front/mistaken.hpp>

#include <functional>
#include <type_traits>
#include <utility>

namespace skel::detail {

struct NoInit {};

/// Falls back on `Otherwise`, so that a bad call reaches a static_assert rather than failing to match.
template <class Otherwise, class F, class... Arguments> auto resultOr() {
  if constexpr (anyIsMistaken<Arguments...>) {
    return std::type_identity<Mistaken>{};
  } else if constexpr (requires(F& f) { f(std::declval<Arguments>()...); }) {
    using Result = std::remove_cvref_t<decltype(std::declval<F&>()(std::declval<Arguments>()...))>;
    return std::type_identity<std::conditional_t<std::is_void_v<Result>, Otherwise, Result>>{};
  } else {
    return std::type_identity<Otherwise>{};
  }
}

template <class F, class... Arguments>
using ResultOf = typename decltype(detail::resultOr<Mistaken, F, Arguments...>())::type;

template <class Op, class Term, class Init>
using AccumulatorOf =
    typename decltype(detail::resultOr<Term, Op,
                                       const std::conditional_t<std::is_same_v<Init, NoInit>, Term, Init>&,
                                       const Term&>())::type;

// Braces forbid narrowing and deduce nothing, so they tell a parameter's type without naming it.
template <class Op, class A>
concept FixesLeft = requires(Op& op, const A& a) { op({}, a); };
template <class Op, class A>
concept FixesRight = requires(Op& op, const A& a) { op(a, {}); };
template <class Op, class A, class T>
concept KeepsLeft = requires(Op& op, const A& a, const T& value) { op({value}, a); };
template <class Op, class A, class T>
concept KeepsRight = requires(Op& op, const A& a, const T& value) { op(a, {value}); };

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class Op>
concept Logical = std::is_same_v<Op, std::logical_and<>> || std::is_same_v<Op, std::logical_or<>>;

/// Whether `op` would see more of a Term than survives its conversion to the accumulator.
template <class Op, class A, class Term, bool HasInit> constexpr bool losesTerms() {
  if constexpr (requires(const Term& term) { A{term}; } || std::is_same_v<decltype(A() + Term()), A>) {
    return false;
  } else if constexpr (FixesRight<Op, A>) {
    return KeepsRight<Op, A, Term> && !KeepsLeft<Op, A, Term>;
  } else {
    return !std::is_same_v<A, bool> || FixesLeft<Op, A> || (HasInit && !Logical<std::remove_const_t<Op>>);
  }
}

/// False for a fold whose two operands play different parts.
template <class Op, class A, class Term, bool HasInit> constexpr bool combinesWithoutLoss() {
  constexpr bool converts = std::is_convertible_v<const Term&, A> ||
                            (std::is_constructible_v<A, const Term&> && !std::is_aggregate_v<A>);
  if constexpr (!converts) {
    return false;
  } else if constexpr (!std::is_invocable_r_v<A, Op&, const A&, const A&>) {
    return false;
  } else if constexpr (!Number<A>) {
    return true;
  } else if constexpr ((FixesLeft<Op, A> && !KeepsLeft<Op, A, A>) ||
                       (FixesRight<Op, A> && !KeepsRight<Op, A, A>)) {
    return false;
  } else if constexpr (std::is_arithmetic_v<A> && Number<Term> && std::is_convertible_v<Term, A>) {
    return !detail::losesTerms<Op, A, Term, HasInit>();
  } else {
    return true;
  }
}

}  // namespace skel::detail
