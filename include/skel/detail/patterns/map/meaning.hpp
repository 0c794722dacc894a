// What map, zipWith and forEach mean.
#pragma once

#include <skel/detail/front/terms.hpp>
#include <skel/detail/patterns/map/descriptor.hpp>

namespace skel::detail {

template <class Site, class F, class Out, class... Views>
void mapInto(Where where, F& f, const Out& out, const Views&... inputs) {
  if constexpr (checkElementFunction<F, Views...>() && checkOutput<TermOf<F, Views...>, Out>()) {
    const Shape shape = detail::commonShape(where, inputs...);
    requireOutputShape(where, out.shape, shape);
    detail::produceInto<Site, patterns::Map, Produce<F, typename Out::Value, typename Views::Parameter...>>(
        where, f, detail::gridOf(shape, inputs...), {}, [](Grid& /*grid*/) {}, out, inputs...);
  }
}

template <class Site, class F, class... Views> auto mapToNew(Where where, F& f, const Views&... inputs) {
  auto result = uninitializedFor<TermOf<F, Views...>, Views...>(detail::commonShape(where, inputs...));
  detail::mapInto<Site>(where, f, detail::viewOf(result), inputs...);
  return result;
}

/// An input itself or, if it is indices, a container of them.
template <class Site, class View> auto stored([[maybe_unused]] Where where, const View& input) {
  if constexpr (isStored<View>) {
    return input;
  } else {
    return detail::beforeMainJob<Site>(
        [&] { return detail::mapToNew<Auxiliary<Site>>(where, identity, input); });
  }
}

template <class F, bool IsIndependent, class... Parameters> struct Visit {
  static constexpr EntryTraits traits{.worksInPlace = true, .isIndependent = IsIndependent};
  using G = GridFor<Parameters...>;
  static void call(F& f, const Uniform<G>* grid, Parameters*... inputs) {
    apply(f, grid->value, inputs..., std::index_sequence_for<Parameters...>{});
  }

  template <std::size_t... K>
  static void apply(F& f, const G& grid, Parameters*... inputs, std::index_sequence<K...> /*places*/) {
    static_cast<void>(f(detail::argumentFrom<K>(inputs, grid)...));
  }
};

template <class Site, bool IsIndependent = false, class F, class... Views>
void visitAll(Where where, F& f, const Views&... inputs) {
  if constexpr (checkCallable<F, Views...>()) {
    using Element = Visit<F, IsIndependent, typename Views::Parameter...>;
    const Shape shape = detail::commonShape(where, inputs...);
    if (shape.count == 0) return executeNothing<Site>();

    const auto grid = detail::gridOf(shape, inputs...);
    Operand operands[] = {inputs.operand()...};
    execute<Site, Job<patterns::Map, false, Element>>(
        std::tie(f), {.where = where, .count = shape.count, .uniform = &grid}, operands, [&](auto first) {
          [&](const auto... elements) {
            for (std::size_t i = first; i < shape.count; ++i)
              Element::call(f, &grid, detail::pointerTo(elements[i])...);
          }(inputs.onHost()...);
        });
  }
}

}  // namespace skel::detail
