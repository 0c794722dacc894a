// Inputs and outputs that are not containers.
#pragma once

#include <skel/detail/front/views.hpp>

namespace skel {
namespace detail {

/// What skel::range returns.
struct IndexRange {
  Ramp ramp;
  std::size_t count;
};

template <class T> bool isNegative([[maybe_unused]] const T& number) {
  if constexpr (requires { requires std::is_signed_v<decltype(+number)>; }) {
    return +number < 0;
  } else {
    return false;
  }
}

template <class T> std::size_t atLeastZero(const T& number) {
  return detail::isNegative(number) ? 0 : static_cast<std::size_t>(number);
}

template <class T>
concept Count = std::is_convertible_v<const T&, std::size_t> && std::is_copy_constructible_v<T>;
template <class T>
concept Dimension = Count<T> || std::is_same_v<T, IndexRange>;

inline IndexRange rangeOf(const IndexRange& range) { return range; }
template <Count T> IndexRange rangeOf(const T& count) { return {{0, 1}, detail::atLeastZero(count)}; }

inline IndexRange rangeOf(std::size_t first, std::size_t last, std::size_t step) {
  return {{first, step}, last > first ? (last - first - 1) / step + 1 : 0};
}

template <class Counter, class... Ranges> IndexView<sizeof...(Ranges), Counter> indicesOf(
    const Ranges&... ranges) {
  return {Shape::of(ranges.count...), {ranges.ramp...}};
}

/// Argument-dependent lookup does not follow the directive that brings these names into `skel`, so they never
/// take over a call of a user's own function.
namespace no_adl {

/// A dimension of `indices`: first, first + step, ... before `last`.
template <Count First, Count Last, Count Step = int>
IndexRange range(First first, Last last, Step step = 1, Where where = Where::caller()) {
  if (detail::isNegative(first)) fail(where, "a range cannot start at a negative index");
  if (detail::atLeastZero(step) == 0) fail(where, "a range needs a step of at least 1");
  return detail::rangeOf(detail::atLeastZero(first), detail::atLeastZero(last), detail::atLeastZero(step));
}

}  // namespace no_adl
}  // namespace detail

using namespace detail::no_adl;  // NOLINT(google-build-using-namespace)

/// The input of all indices in row-major order: a std::size_t, Index2, Index3 or Index4 each. A dimension is
/// a count or a `range`. It takes no memory.
template <detail::Dimension... Dimensions>
  requires(sizeof...(Dimensions) >= 1 && sizeof...(Dimensions) <= detail::highestRank)
auto indices(Dimensions... dimensions) {
  using Counter = std::conditional_t<(... && detail::Count<Dimensions>), void, std::size_t>;
  return detail::indicesOf<Counter>(detail::rangeOf(dimensions)...);
}

/// These also take what a template cannot, such as braces or a std::atomic.
inline detail::IndexView<1> indices(std::size_t count) { return indices<std::size_t>(count); }
inline detail::IndexView<2> indices(std::size_t rows, std::size_t cols) {
  return indices<std::size_t, std::size_t>(rows, cols);
}

/// `count` elements of a container from `first` on, in storage order, left where they are.
template <class Container>
auto slice(Container&& container, std::size_t first, std::size_t count,
           detail::Where where = detail::Where::caller()) {
  const auto whole = detail::viewOf(container);
  static_assert(requires { whole.storage; }, "slice takes a skel container; for a host range, use std::span");
  if (first > whole.shape.count || count > whole.shape.count - first) {
    detail::fail(where, "a slice of " + std::to_string(count) + " elements from " + std::to_string(first) +
                            " does not fit in " + std::to_string(whole.shape.count));
  }
  return detail::partOf(whole, first, count);
}

/// As a skeleton's last argument, where to write its result. It may overlap an input.
template <class Output> auto into(Output&& output) {
  return detail::Into<decltype(detail::viewOf(output))>{detail::viewOf(output)};
}

}  // namespace skel
