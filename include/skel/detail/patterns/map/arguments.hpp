// Argument lists of any length. A parameter pack cannot be followed by the default argument that records the
// caller's line, so the variadic skeletons take optional arguments instead and drop the absent ones here.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>

#include <tuple>

namespace skel::detail {

struct Absent {};

/// What skel::independent returns. F is a reference unless the function was a temporary.
template <class F> struct Independent {
  F function;
};
template <class T> inline constexpr bool isIndependent = false;
template <class F> inline constexpr bool isIndependent<Independent<F>> = true;

template <class... Arguments>
inline constexpr std::size_t presentCount =
    (std::size_t{!std::is_same_v<std::remove_cvref_t<Arguments>, Absent>} + ...);

template <class... Arguments>
inline constexpr bool endsWithInto = isInto<
    std::remove_cvref_t<std::tuple_element_t<presentCount<Arguments...> - 1, std::tuple<Arguments...>>>>;

template <class... Arguments>
using InputPositions = std::make_index_sequence<presentCount<Arguments...> - endsWithInto<Arguments...>>;

template <class F, class Arguments, std::size_t... K>
auto zippedType(std::index_sequence<K...>)
    -> ContainerFor<TermOf<F, ReadView<std::tuple_element_t<K, Arguments>>...>,
                    ReadView<std::tuple_element_t<K, Arguments>>...>;

template <class F, class... Arguments>
using Zipped = std::conditional_t<endsWithInto<Arguments...>, void,
                                  decltype(detail::zippedType<F, std::tuple<Arguments...>>(
                                      InputPositions<Arguments...>{}))>;

template <class Site, class F, class... Arguments, std::size_t... K>
auto zipPresent(Where where, F& f, const std::tuple<Arguments&...>& arguments, std::index_sequence<K...>) {
  static_assert(sizeof...(K) >= 2, "zipWith takes two or more inputs; use skel::map for one");
  if constexpr (endsWithInto<Arguments...>) {
    detail::mapInto<Site>(where, f, std::get<sizeof...(K)>(arguments).view,
                          detail::readView(std::get<K>(arguments))...);
  } else {
    return detail::mapToNew<Site>(where, f, detail::readView(std::get<K>(arguments))...);
  }
}

template <class Site, class F, class... Arguments, std::size_t... K>
void visitPresent(Where where, F& f, const std::tuple<Arguments&...>& arguments, std::index_sequence<K...>) {
  static_assert(!endsWithInto<Arguments...>, "forEach has no result to write with skel::into");
  if constexpr (isIndependent<std::remove_const_t<F>>) {
    auto&& function = detail::asObject(f.function);
    detail::visitAll<Site, true>(where, function, detail::viewOf(std::get<K>(arguments))...);
  } else {
    detail::visitAll<Site>(where, f, detail::viewOf(std::get<K>(arguments))...);
  }
}

}  // namespace skel::detail
