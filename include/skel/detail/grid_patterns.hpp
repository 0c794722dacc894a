// Stencils and all-pairs, over views.
#pragma once

#include <skel/detail/grid_entries.hpp>
#include <skel/detail/patterns.hpp>

#include <array>

namespace skel::detail {

/// An input that a pass reads through the pointer at `slot` of its Given.
template <class View> Binding bindingOf(const View& input, std::size_t slot, Extent extent) {
  static_assert(std::is_pointer_v<decltype(input.onHost())>,
                "this skeleton needs stored elements; make them with skel::map first");
  return {input.operand(), input.shape.count, extent, slot};
}

template <class View> using WindowOf =
    std::conditional_t<View::isGrid, Window2<typename View::Value>, Window<typename View::Value>>;
template <class F, class View> using Overlapped = ResultOf<F, const WindowOf<View>&>;

/// A number, or for a matrix also an Index2.
struct Radius {
  template <std::integral T> constexpr Radius(T both) : rows(static_cast<std::int64_t>(both)), cols(rows) {}
  constexpr Radius(Index2 each)
      : rows(static_cast<std::int64_t>(each.row)), cols(static_cast<std::int64_t>(each.col)) {}

  std::int64_t rows;
  std::int64_t cols;
};

template <class Site, class F, class Rule, class Out, class View>
void overlapInto(Where where, F& f, Radius radius, const Rule& rule, const Out& out, const View& input) {
  using T = typename View::Value;
  static_assert(std::is_invocable_v<F&, const WindowOf<View>&>,
                "the function must take a skel::Window<T> of a vector, or a skel::Window2<T> of a matrix");
  static_assert(checkOutput<Overlapped<F, View>, Out>());
  if (radius.rows < 0 || radius.cols < 0) fail(where, "the radius is negative");
  requireOutputShape(where, out.shape, input.shape);

  const Shape shape = View::isGrid ? input.shape : Shape::grid(1, input.shape.count);
  Given<Stencil<T>> given{};
  Stencil<T>& stencil = given.value;
  stencil.rows = static_cast<std::int64_t>(shape.rows);
  stencil.cols = static_cast<std::int64_t>(shape.cols);
  stencil.rowRadius = View::isGrid ? radius.rows : 0;
  stencil.colRadius = radius.cols;
  stencil.edge = Rule::edge;
  if constexpr (Rule::edge == Edge::pad) ::new (static_cast<void*>(stencil.padding)) T(rule.value);

  const std::size_t unit = View::isGrid ? shape.cols : 1;
  const auto reach = static_cast<std::size_t>(View::isGrid ? std::min(radius.rows, stencil.rows)
                                                           : std::min(radius.cols, stencil.cols));
  const Binding bindings[] = {
      detail::bindingOf(input, 0, {Extent::Kind::scaled, unit, unit, reach * unit}),
      detail::bindingOf(input, sizeof(void*), {Extent::Kind::wrapped, unit, unit, reach * unit})};
  detail::produceInto<
      Site, Pattern::stencil,
      Overlap<F, typename Out::Value, WindowOf<View>, T, std::integral_constant<Edge, Rule::edge>>>(
      where, f, given, std::span(bindings, Rule::edge == Edge::wrap ? 2 : 1),
      [&](Stencil<T>& onHost) { onHost.elements = onHost.farSide = input.onHost(); }, out,
      IndexView<false>{});
}

template <class Left, class Right> struct RowPairs {
  using Value = Pairs<typename Left::Value, typename Right::Value>;

  [[nodiscard]] Shape shape() const { return Shape::grid(left.shape.rows, right.shape.rows); }
  [[nodiscard]] Given<Value> given() const {
    return {{nullptr, nullptr, right.shape.rows, left.shape.cols, right.shape.cols}};
  }
  [[nodiscard]] std::array<Binding, 2> bindings() const {
    return {detail::bindingOf(left, 0, {Extent::Kind::scaled, right.shape.rows, left.shape.cols}),
            detail::bindingOf(right, sizeof(void*), {})};
  }
  void operator()(Value& onHost) const {
    onHost.left = left.onHost();
    onHost.right = right.onHost();
  }

  Left left;
  Right right;
};

template <class T> using GridView = StorageView<const T, true>;

template <class A, class B> RowPairs<GridView<A>, GridView<B>> rowPairs(const Matrix<A>& a,
                                                                        const Matrix<B>& b) {
  return {detail::readView(a), detail::readView(b)};
}

template <class F, class Left, class Right>
using OfRows =
    ResultOf<F, const std::span<const typename Left::Value>&, const std::span<const typename Right::Value>&>;

template <class Site, class F, class Out, class Left, class Right>
void pairRowsInto(Where where, F& f, const Out& out, const RowPairs<Left, Right>& rows) {
  static_assert(checkOutput<OfRows<F, Left, Right>, Out>());
  requireOutputShape(where, out.shape, rows.shape());
  detail::produceInto<Site, Pattern::map,
                      RowPair<F, typename Out::Value, typename Left::Value, typename Right::Value>>(
      where, f, rows.given(), rows.bindings(), rows, out, IndexView<false>{});
}

template <class Zip, class Op, class Left, class Right> using OfPairs =
    AccumulatorOf<Op, TermOf<Zip, Left, Right>, NoInit>;

template <class Site, class Zip, class Op, class Out, class Left, class Right>
void foldPairsInto(Where where, Zip& zip, Op& op, const Out& out, const RowPairs<Left, Right>& rows) {
  using A = OfPairs<Zip, Op, Left, Right>;
  static_assert(checkElementFunction<Zip, Left, Right>() &&
                checkOperator<Op, TermOf<Zip, Left, Right>, NoInit>());
  const std::size_t length = rows.left.shape.cols;
  if (length != rows.right.shape.cols) {
    fail(where, "the matrices' rows differ in length: " + std::to_string(length) + " and " +
                    std::to_string(rows.right.shape.cols));
  }
  requireOutputShape(where, out.shape, rows.shape());
  if (out.shape.count == 0) return;
  if (length == 0) fail(where, "the rows are empty, so there is nothing to fold");

  if constexpr (!std::is_same_v<A, typename Out::Value>) {
    auto folded = uninitializedFor<A, Left>(rows.shape());
    detail::foldPairsInto<Site>(where, zip, op, detail::viewOf(folded), rows);
    detail::mapInto<Site>(where, identity, out, detail::readView(folded));
  } else {
    using Element = ZipPair<Zip, A, typename Left::Value, typename Right::Value>;
    auto given = rows.given();
    const auto bindings = rows.bindings();
    const void* const functions[] = {detail::addressOf(zip), detail::addressOf(op)};
    Operand operands[] = {{}, {}, detail::outputOperand(out)};
    execute<Site, Job<Pattern::pairs, false, Element, Combine<Op, A>>, hasFunctionPointer<Zip, Op>>(
        {where, nullptr, out.shape.count, {}, functions, nullptr, nullptr, &given, bindings}, operands,
        [&](auto first) {
          rows(given.value);
          detail::writeAfterReading(out, [&](auto store) {
            for (std::size_t i = first; i < out.shape.count; ++i) {
              const auto* const left = given.value.left + i / given.value.cols * length;
              const auto* const right = given.value.right + i % given.value.cols * length;
              std::optional<A> total(std::in_place, A(zip(*left, *right)));
              for (std::size_t k = 1; k < length; ++k)
                total.emplace(detail::operatorOf<A>(op)(*total, A(zip(left[k], right[k]))));
              store(i, *total);
            }
          });
        });
  }
}

}  // namespace skel::detail
