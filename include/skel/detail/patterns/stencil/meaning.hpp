// What mapOverlap means.
#pragma once

#include <skel/detail/front/terms.hpp>
#include <skel/detail/patterns/stencil/descriptor.hpp>

#include <algorithm>

namespace skel::detail {

template <class F, class Result, class T, unsigned Rank, Edge Rule> struct Overlap {
  static constexpr EntryTraits traits{.windowRank = Rank, .edge = Rule};
  static void call(F& f, const Uniform<Stencil<T>>* uniform, const Position<1>* position,
                   Fresh<Result>* result) {
    apply(f, uniform->value, position->index, result);
  }

  static void apply(F& f, const Stencil<T>& stencil, std::size_t index, Fresh<Result>* result) {
    const Surroundings<T> around{&stencil, Rule,
                                 Rank == 1 ? Cell{0, index} : cellOf<Rank>(index, stencil.grid())};
    const typename OfRank<T, Rank>::Neighbours window(around);
    ::new (static_cast<void*>(result)) Result(f(window));
  }
};

template <class View> using WindowOf = typename OfRank<typename View::Value, View::rank>::Neighbours;
template <class F, class View> using Overlapped = ResultOf<F, const WindowOf<View>&>;

/// A number, or an index with one for each axis.
struct Radius {
  template <std::integral T> constexpr Radius(T all) : Radius(0, all, all, all, all) {}
  constexpr Radius(Index2 each) : Radius(2, 0, 0, each.row, each.col) {}
  constexpr Radius(Index3 each) : Radius(3, 0, each.plane, each.row, each.col) {}
  constexpr Radius(Index4 each) : Radius(4, each.volume, each.plane, each.row, each.col) {}

  /// Zero for a number.
  unsigned rank;
  std::int64_t volumes;
  std::int64_t planes;
  std::int64_t rows;
  std::int64_t cols;

 private:
  constexpr Radius(unsigned axes, auto volume, auto plane, auto row, auto col)
      : rank(axes),
        volumes(static_cast<std::int64_t>(volume)),
        planes(static_cast<std::int64_t>(plane)),
        rows(static_cast<std::int64_t>(row)),
        cols(static_cast<std::int64_t>(col)) {}
};

template <class F, class Rule, class View> constexpr bool checkStencil() {
  constexpr bool isRule = requires { Rule::edge; };
  static_assert(isRule, "the edge follows the radius, and is skel::pad(value), skel::nearest or skel::wrap");
  if constexpr (!isRule || anyIsMistaken<typename View::Value>) {
    return false;
  } else if constexpr (!std::is_invocable_v<F&, const WindowOf<View>&>) {
    static_assert(
        never<F>,
        "the function must take a skel::Window<T> of a vector, or a skel::Window2<T> of a matrix, or a "
        "skel::Window3<T> or Window4<T> of a tensor");
    return false;
  } else {
    constexpr bool returnsNothing = std::is_void_v<std::invoke_result_t<F&, const WindowOf<View>&>>;
    static_assert(!returnsNothing, "the function must return the new value of its element");
    return !returnsNothing;
  }
}

/// Checks a call's radius. The result does not point to any elements yet.
template <class Rule, class View>
Stencil<typename View::Value> stencilOver(Where where, Radius radius, const Rule& rule, const View& input) {
  using T = typename View::Value;
  if ((radius.rows | radius.cols | radius.planes | radius.volumes) < 0) fail(where, "the radius is negative");
  if (radius.rank != 0 && radius.rank != std::max(View::rank, 2U))
    fail(where, "the radius has " + std::to_string(radius.rank) + " dimensions, but the input has " +
                    std::to_string(View::rank));

  const auto extent = [&](unsigned axis) { return static_cast<std::int64_t>(input.shape.along(axis)); };
  Stencil<T> stencil{.elements = nullptr,
                     .farSide = nullptr,
                     .rows = extent(1),
                     .cols = extent(0),
                     .rowRadius = View::rank > 1 ? radius.rows : 0,
                     .colRadius = radius.cols,
                     .planes = extent(2),
                     .volumes = extent(3),
                     .planeRadius = View::rank > 2 ? radius.planes : 0,
                     .volumeRadius = View::rank > 3 ? radius.volumes : 0,
                     .padding = {}};
  if constexpr (Rule::edge == Edge::pad) ::new (static_cast<void*>(stencil.padding)) T(rule.value);
  return stencil;
}

/// Devices part along the outermost axis. This many elements lie at each place on it.
inline std::size_t unitOf(const Shape& shape) {
  return shape.count / std::max<std::size_t>(shape.extents[0], 1);
}

/// The input with the halo for `steps` steps, and then the far side, which only `wrap` needs.
template <class T, class View>
std::array<Binding, 2> haloBindings(const Stencil<T>& stencil, const View& input, std::size_t steps) {
  const std::int64_t radii[] = {stencil.colRadius, stencil.rowRadius, stencil.planeRadius,
                                stencil.volumeRadius};
  const std::size_t unit = unitOf(input.shape);
  const std::size_t halo =
      unit * std::min(steps * static_cast<std::size_t>(radii[View::rank - 1]), input.shape.extents[0]);
  return {detail::bindingOf(input, offsetof(Stencil<T>, elements), {Extent::Kind::scaled, unit, unit, halo}),
          detail::bindingOf(input, offsetof(Stencil<T>, farSide), {Extent::Kind::wrapped, unit, unit, halo})};
}

template <class Site, class F, class Rule, class Out, class View>
void overlapInto(Where where, F& f, Radius radius, const Rule& rule, const Out& out, const View& input) {
  using T = typename View::Value;
  if constexpr (checkStencil<F, Rule, View>() && checkOutput<Overlapped<F, View>, Out>()) {
    const Uniform<Stencil<T>> uniform{detail::stencilOver(where, radius, rule, input)};
    requireOutputShape(where, out.shape, input.shape);
    const auto bindings = detail::haloBindings(uniform.value, input, 1);
    detail::produceInto<Site, patterns::Stencil, Overlap<F, typename Out::Value, T, View::rank, Rule::edge>>(
        where, f, uniform, std::span(bindings.data(), Rule::edge == Edge::wrap ? 2 : 1),
        [&](Stencil<T>& onHost) { onHost.elements = onHost.farSide = input.onHost(); }, out, IndexView<1>{});
  }
}

}  // namespace skel::detail
