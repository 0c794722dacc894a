// What filter means.
#pragma once

#include <skel/detail/patterns/filter/descriptor.hpp>
#include <skel/detail/patterns/map/arguments.hpp>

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
  if constexpr (checkPredicate<F, View>()) {
    Vector<T> kept;
    if (input.shape.count == 0) {
      executeNothing<Site>();
      return kept;
    }

    const auto grid = detail::gridOf(input.shape, input);
    Storage* const storages[] = {&detail::storageOf(kept)};
    const Call call{.where = where, .count = input.shape.count, .uniform = &grid, .kept = storages};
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
  } else {
    return mistaken<Vector<T>>();
  }
}

/// Each input is stored, or is the call's own index.
template <class Site, class F, class... Views>
std::tuple<Vector<typename Views::Value>...> keepOperands(Where where, F& passes, const Views&... inputs) {
  using Element = Produce<F, bool, typename Views::Parameter...>;
  const Shape shape = detail::commonShape(where, inputs...);
  std::tuple<Vector<typename Views::Value>...> kept;
  if (shape.count == 0) {
    executeNothing<Site>();
    return kept;
  }

  const auto grid = detail::gridOf(shape, inputs...);
  const auto storages =
      std::apply([](auto&... each) { return std::array{&detail::storageOf(each)...}; }, kept);
  Operand operands[] = {inputs.operand()...};
  execute<Site, Job<patterns::FilterOperands, false, Element>>(
      std::tie(passes), {.where = where, .count = shape.count, .uniform = &grid, .kept = storages}, operands,
      [&](auto first) {
        const auto verdictOn = detail::termsOf<Element, bool>(passes, grid, inputs...);
        for (std::size_t i = first; i < shape.count; ++i) {
          if (!verdictOn(i)) continue;
          std::apply(
              [&](auto&... each) {
                (each.push_back(detail::argumentFrom(detail::pointerTo(inputs.onHost()[i]), grid.value)),
                 ...);
              },
              kept);
        }
      });
  return kept;
}

template <class Site, class View> auto asOperand([[maybe_unused]] Where where, const View& input) {
  if constexpr (std::is_same_v<View, IndexView<1>>) {
    return input;
  } else {
    return detail::stored<Site>(where, input);
  }
}

template <class Site, class F, class... Inputs> auto keepInputs(Where where, F& passes,
                                                                const Inputs&... inputs) {
  return detail::keepOperands<Site>(where, passes, detail::readView(inputs)...);
}

template <class Site, class F, class... Arguments, std::size_t... K>
auto keepPresent(Where where, F& passes, const std::tuple<Arguments&...>& arguments,
                 std::index_sequence<K...> /*places*/) {
  using All = std::tuple<Arguments...>;
  if constexpr (checkPredicate<F, ReadView<std::tuple_element_t<K, All>>...>()) {
    return detail::keepInputs<Site>(
        where, passes, detail::asOperand<Site>(where, detail::readView(std::get<K>(arguments)))...);
  } else {
    return mistaken<std::tuple<Vector<typename ReadView<std::tuple_element_t<K, All>>::Value>...>>();
  }
}

template <class Arguments, std::size_t... K>
auto keptType(std::index_sequence<K...>)
    -> std::tuple<Vector<typename ReadView<std::tuple_element_t<K, Arguments>>::Value>...>;
template <class... Arguments>
using KeptVectors = decltype(detail::keptType<std::tuple<const Arguments...>>(
    std::make_index_sequence<presentCount<Arguments...>>{}));

}  // namespace skel::detail
