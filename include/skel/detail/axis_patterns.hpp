// Reductions along the rows or down the columns of a matrix: a pass for each few levels of the fixed tree.
#pragma once

#include <skel/detail/grid_patterns.hpp>

namespace skel::detail {

/// Each way has `subtree<T, A>`, the elements that one pass joins, and `level`, that pass.
struct AlongRows {
  static constexpr const char* emptyLines = "the rows are empty";
  template <class T, class A> static constexpr std::size_t subtree = rowSubtree<T, A>;
  static std::size_t lines(Shape shape) { return shape.rows; }

  template <class Site, class Op, class Out, class View>
  static void level(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
    using T = typename View::Value;
    using A = typename Out::Value;
    const std::size_t length = input.shape.count / lines;
    const std::size_t groups = out.shape.count / lines;
    const Given<Axis<T>> given{{nullptr, length, groups, 0}};
    const Binding bindings[] = {detail::bindingOf(input, 0,
                                                  lines == 1 ? Extent{Extent::Kind::scaled, 1, subtree<T, A>}
                                                             : Extent{Extent::Kind::scaled, groups, length})};
    const void* const functions[] = {&identity, detail::addressOf(op)};
    Operand operands[] = {{}, detail::outputOperand(out)};
    execute<Site, Job<Pattern::rows, false, RowTerm<const Identity, A, T>, Combine<Op, A>>,
            hasFunctionPointer<Op>>(
        {where, nullptr, out.shape.count, {}, functions, nullptr, nullptr, &given, bindings}, operands,
        [&](auto first) {
          detail::writeAfterReading(out, [&](auto store) {
            for (std::size_t i = first; i < out.shape.count; ++i) {
              const std::size_t skipped = i % groups * subtree<T, A>;
              const T* const start = input.onHost() + i / groups * length + skipped;
              store(i, treeReduce<A>(
                           std::min(length - skipped, subtree<T, A>),
                           [&](std::size_t k) { return A(start[k]); }, detail::operatorOf<A>(op)));
            }
          });
        });
  }
};

struct DownColumns {
  static constexpr const char* emptyLines = "the columns are empty";
  template <class T, class A> static constexpr std::size_t subtree = columnSubtree<A>;
  static std::size_t lines(Shape shape) { return shape.cols; }

  template <class Site, class Op, class Out, class View>
  static void level(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
    using T = typename View::Value;
    using A = typename Out::Value;
    const Binding bindings[] = {
        detail::bindingOf(input, 0, {Extent::Kind::scaled, lines, subtree<T, A> * lines})};
    detail::produceInto<Site, Pattern::map, ColumnSubtree<Op, A, T>>(
        where, op, Given<Axis<T>>{{nullptr, input.shape.count / lines, out.shape.count / lines, lines}},
        bindings, [&](Axis<T>& onHost) { onHost.elements = input.onHost(); }, out, IndexView<false>{});
  }
};

template <class Site, class Way, class Op, class Out, class View>
void reduceLines(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
  using A = typename Out::Value;
  const std::size_t groups =
      (input.shape.count / lines - 1) / Way::template subtree<typename View::Value, A> + 1;
  if (groups == 1) return Way::template level<Site>(where, op, out, input, lines);
  Vector<A> totals = uninitialized<A>(lines * groups);
  Way::template level<Site>(where, op, detail::viewOf(totals), input, lines);
  detail::reduceLines<Site, Way>(where, op, out, detail::readView(totals), lines);
}

template <class Site, class Way, class Op, class View>
Vector<AccumulatorOf<Op, typename View::Value, NoInit>> reduceAxis(Where where, Op& op, const View& input);

template <class Site, class Way, class Op, class Out, class View>
void reduceAxisInto(Where where, Op& op, const Out& out, const View& input) {
  using A = AccumulatorOf<Op, typename View::Value, NoInit>;
  static_assert(View::isGrid, "reduceRows and reduceCols take a skel::Matrix");
  static_assert(checkOperator<Op, typename View::Value, NoInit>());
  const std::size_t lines = Way::lines(input.shape);
  requireOutputShape(where, out.shape, {lines});
  if (lines == 0) return;
  if (input.shape.count == 0) fail(where, Way::emptyLines);

  if constexpr (!std::is_same_v<A, typename Out::Value>) {
    const auto totals = detail::reduceAxis<Site, Way>(where, op, input);
    detail::mapInto<Site>(where, identity, out, detail::readView(totals));
  } else {
    detail::checkOperatorOnSamples<Site, Produce<const Identity, A, typename View::Parameter>, A>(
        where, identity, op, input);
    detail::reduceLines<Site, Way>(where, op, out, input, lines);
  }
}

template <class Site, class Way, class Op, class View>
Vector<AccumulatorOf<Op, typename View::Value, NoInit>> reduceAxis(Where where, Op& op, const View& input) {
  auto totals = uninitialized<AccumulatorOf<Op, typename View::Value, NoInit>>(Way::lines(input.shape));
  detail::reduceAxisInto<Site, Way>(where, op, detail::viewOf(totals), input);
  return totals;
}

}  // namespace skel::detail
