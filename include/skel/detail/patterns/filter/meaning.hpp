// What filter means.
#pragma once

#include <skel/detail/front/terms.hpp>
#include <skel/detail/patterns/filter/descriptor.hpp>

namespace skel::detail {

template <class F, class T, class Parameter> struct Sift {
  static constexpr EntryTraits traits{};
  static void call(F& f, const Uniform<GridFor<Parameter>>* grid, Parameter* input, Fresh<T>* value,
                   Fresh<bool>* passes) {
    ::new (static_cast<void*>(value)) T(detail::argumentFrom(input, grid->value));
    ::new (static_cast<void*>(passes)) bool(f(detail::argumentFrom(input, grid->value)));
  }
};

template <class Site, class F, class View> auto keepPassing(Where where, F& passes, const View& input) {
  using T = typename View::Value;
  static_assert(checkElementFunction<F, View>());
  Vector<T> kept;
  if (input.shape.count == 0) {
    executeNothing<Site>();
    return kept;
  }

  const auto grid = detail::gridOf(input.shape, input);
  const Call call{
      .where = where, .count = input.shape.count, .uniform = &grid, .kept = &detail::storageOf(kept)};
  Operand operands[] = {input.operand()};
  execute<Site, Job<patterns::Filter, false, Sift<F, T, typename View::Parameter>>>(
      std::tie(passes), call, operands, [&](auto first) {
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

}  // namespace skel::detail
