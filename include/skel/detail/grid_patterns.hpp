// Stencils, all-pairs, reductions along an axis and filter, over views.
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
  const Extent extent{Rule::edge == Edge::wrap ? Extent::Kind::wrapped : Extent::Kind::scaled, unit, unit,
                      reach * unit};
  const Binding bindings[] = {detail::bindingOf(input, 0, extent)};
  detail::produceInto<
      Site, Pattern::stencil,
      Overlap<F, typename Out::Value, WindowOf<View>, T, std::integral_constant<Edge, Rule::edge>>>(
      where, f, given, bindings, [&](Stencil<T>& onHost) { onHost.elements = input.onHost(); }, out,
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

/// How many elements one call of Subtree joins. Down the columns, neighbouring calls read neighbouring
/// elements whatever the number; along a row, only if it is small.
template <bool IsDown, class A> struct SubtreeSize {
  static constexpr bool isAcrossRows = IsDown;
  static constexpr std::size_t value = sizeof(A) > 16 ? 4 : IsDown ? 32 : 8;
};

template <class Site, class Size, class Op, class Out, class View>
void reduceLevel(Where where, Op& op, const Out& out, const View& input, Axis<typename View::Value> axis) {
  const bool isOneLine = input.shape.count == axis.length * axis.inner;
  const Extent extent = isOneLine ? Extent{Extent::Kind::scaled, axis.inner, Size::value * axis.inner}
                                  : Extent{Extent::Kind::scaled, axis.groups, axis.length};
  const Binding bindings[] = {detail::bindingOf(input, 0, extent)};
  detail::produceInto<Site, Pattern::map, Subtree<Op, typename Out::Value, typename View::Value, Size>>(
      where, op, Given<decltype(axis)>{axis}, bindings,
      [&](decltype(axis)& onHost) { onHost.elements = input.onHost(); }, out, IndexView<false>{});
}

template <class Site, bool IsDown, class Op, class View> auto reduceAxis(Where where, Op& op,
                                                                         const View& input) {
  using A = AccumulatorOf<Op, typename View::Value, NoInit>;
  using Size = SubtreeSize<IsDown, A>;
  static_assert(View::isGrid, "reduceRows and reduceCols take a skel::Matrix");
  static_assert(checkOperator<Op, typename View::Value, NoInit>());
  const std::size_t lines = IsDown ? input.shape.cols : input.shape.rows;
  const std::size_t inner = IsDown ? lines : 1;
  std::size_t length = IsDown ? input.shape.rows : input.shape.cols;
  if (lines == 0) return Vector<A>();
  if (length == 0) fail(where, IsDown ? "the columns are empty" : "the rows are empty");

  detail::checkOperatorOnSamples<Site, Produce<const Identity, A, typename View::Parameter>, A>(
      where, identity, op, input);

  const auto groupsOf = [](std::size_t count) { return (count - 1) / Size::value + 1; };
  Vector<A> totals = uninitialized<A>(lines * groupsOf(length));
  detail::reduceLevel<Site, Size>(where, op, detail::viewOf(totals), input,
                                  {nullptr, length, inner, groupsOf(length)});
  for (length = groupsOf(length); length > 1; length = groupsOf(length)) {
    Vector<A> fewer = uninitialized<A>(lines * groupsOf(length));
    detail::reduceLevel<Site, Size>(where, op, detail::viewOf(fewer), detail::readView(totals),
                                    {nullptr, length, inner, groupsOf(length)});
    totals.swap(fewer);
  }
  return totals;
}

template <class Site, class F, class View> auto keepPassing(Where where, F& passes, const View& input) {
  using T = typename View::Value;
  static_assert(checkElementFunction<F, View>());
  const std::size_t count = input.shape.count;
  if (count == 0) return Vector<T>();
  Vector<std::size_t> ranks = uninitialized<std::size_t>(count);
  static constexpr JoinRanks joinRanks;
  detail::scanTerms<Site, Rank<F, typename View::Parameter>>(where, passes, joinRanks, NoInit{},
                                                             detail::viewOf(ranks), input);

  Vector<T> kept = uninitialized<T>(ranks.get(count - 1) / 2);
  if (kept.empty()) return kept;
  using Element = Keep<const Identity, T, typename View::Parameter>;
  Given<Kept<T>> given{{nullptr, {input.shape.cols}}};
  const Binding bindings[] = {
      {detail::outputOperand(detail::viewOf(kept)), kept.size(), {Extent::Kind::ranked}, 0}};
  const void* const functions[] = {&identity};
  Operand operands[] = {input.operand(), detail::readView(ranks).operand()};
  execute<Site, Job<Pattern::map, false, Element, void>, false>(
      {where, nullptr, count, {}, functions, nullptr, nullptr, &given, bindings}, operands, [&](auto first) {
        given.value.elements = kept.data();
        const auto elements = input.onHost();
        for (std::size_t i = first; i < count; ++i)
          Element::call(identity, &given, detail::pointerTo(elements[i]), &std::as_const(ranks)[i]);
      });
  return kept;
}

}  // namespace skel::detail
