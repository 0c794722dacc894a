// How the kernels of filter store what they keep.
#pragma once

#include <skel/detail/contract/body.hpp>
#include <skel/detail/patterns/filter/descriptor.hpp>

namespace skel::detail {

/// One element of each of several arrays.
template <class First, class... Rest> struct KeptRow {
  First first;
  KeptRow<Rest...> rest;
};
template <class Last> struct KeptRow<Last> {
  Last first;
};

template <class T> inline constexpr unsigned keptArrays = 1;
template <class... T> inline constexpr unsigned keptArrays<KeptRow<T...>> = sizeof...(T);

/// Calls `visit(k, part)` for the part of a kept value that goes to each array.
template <unsigned K = 0, class T, class Visit> SKEL_INLINE void forEachKept(const T& value,
                                                                             const Visit& visit) {
  if constexpr (requires { value.first; }) {
    visit(K, value.first);
    if constexpr (keptArrays<T> > 1) detail::forEachKept<K + 1>(value.rest, visit);
  } else {
    visit(K, value);
  }
}

/// A Body of FilterOperands as one of Filter.
template <class Body, class Operands = typename Body::Operands> struct KeepingOperands;
template <class Body, class... Operands> struct KeepingOperands<Body, TypeList<Operands...>> : Body {
  using Kept = KeptRow<typename Operands::Type...>;

  SKEL_INLINE static void element(const Context& context, const typename Operands::Type*... inputs,
                                  Kept* kept, std::uint8_t* passes) {
    fill(*kept, inputs...);
    Body::element(context, inputs..., passes);
  }

 private:
  template <class Row, class First, class... Rest> SKEL_INLINE static void fill(Row& row, const First* first,
                                                                                const Rest*... rest) {
    row.first = *first;
    if constexpr (sizeof...(Rest) != 0) fill(row.rest, rest...);
  }
};

}  // namespace skel::detail
