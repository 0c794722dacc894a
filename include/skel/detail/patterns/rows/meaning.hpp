// What reduceRows and reduceCols mean: a job for each few levels of the fixed tree.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/rows/descriptor.hpp>

#include <algorithm>

namespace skel::detail {

/// Kernels fetch the element themselves, through the Uniform.
template <class Accumulator, class T> struct LineTerm {
  static constexpr EntryTraits traits{};
  static void call(const Identity& /*f*/, const Uniform<Axis>* /*uniform*/, const T* element,
                   Fresh<Accumulator>* result) {
    ::new (static_cast<void*>(result)) Accumulator(*element);
  }
};

/// The elements that one subtree joins.
struct Stride {
  std::size_t first;
  std::size_t step;
  std::size_t count;
};

/// Each way has `subtree<T, A>`, the elements that one job joins. `stride` finds those of subtree `i`.
struct AlongRows {
  using Pattern = patterns::Rows;
  static constexpr const char* emptyLines = "the rows are empty";
  template <class T, class A> static constexpr std::size_t subtree = rowSubtree<T, A>;
  static std::size_t lines(const Shape& shape) { return shape.rows(); }
  static std::size_t cols(std::size_t /*lines*/, std::size_t length) { return length; }

  static Extent extent(const Axis& axis, std::size_t lines, std::size_t subtree) {
    return lines == 1 ? Extent{Extent::Kind::scaled, 1, subtree}
                      : Extent{Extent::Kind::scaled, axis.groups, axis.length};
  }
  static Stride stride(const Axis& axis, std::size_t subtree, std::size_t i) {
    const std::size_t skipped = i % axis.groups * subtree;
    return {i / axis.groups * axis.length + skipped, 1, std::min(axis.length - skipped, subtree)};
  }
};

struct DownColumns {
  using Pattern = patterns::Columns;
  static constexpr const char* emptyLines = "the columns are empty";
  template <class T, class A> static constexpr std::size_t subtree = columnSubtree<A>;
  static std::size_t lines(const Shape& shape) { return shape.cols(); }
  static std::size_t cols(std::size_t lines, std::size_t /*length*/) { return lines; }

  static Extent extent(const Axis& /*axis*/, std::size_t lines, std::size_t subtree) {
    return {Extent::Kind::scaled, lines, subtree * lines};
  }
  static Stride stride(const Axis& axis, std::size_t subtree, std::size_t i) {
    const std::size_t skipped = i / axis.cols * subtree;
    return {skipped * axis.cols + i % axis.cols, axis.cols, std::min(axis.length - skipped, subtree)};
  }
};

template <class Site, class Way, class Op, class Out, class View>
void reduceLevel(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
  using T = typename View::Value;
  using A = typename Out::Value;
  constexpr std::size_t subtree = Way::template subtree<T, A>;
  const std::size_t length = input.shape.count / lines;
  const Uniform<Axis> uniform{{nullptr, length, out.shape.count / lines, Way::cols(lines, length)}};
  const Axis& axis = uniform.value;
  const Binding bindings[] = {
      detail::bindingOf(input, offsetof(Axis, elements), Way::extent(axis, lines, subtree))};
  Operand operands[] = {{}, detail::outputOperand(out)};
  execute<Site, Job<typename Way::Pattern, false, LineTerm<A, T>, Combine<Op, A>>>(
      std::tie(identity, op),
      {.where = where, .count = out.shape.count, .uniform = &uniform, .bindings = bindings}, operands,
      [&](auto first) {
        detail::writeAfterReading(out, [&](auto store) {
          const T* const elements = input.onHost();
          for (std::size_t i = first; i < out.shape.count; ++i) {
            const Stride own = Way::stride(axis, subtree, i);
            store(i, treeReduce<A>(
                         own.count, [&](std::size_t k) { return A(elements[own.first + k * own.step]); },
                         detail::operatorOf<A>(op)));
          }
        });
      });
}

template <class Site, class Way, class Op, class Out, class View>
void reduceLines(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
  using A = typename Out::Value;
  const std::size_t groups =
      (input.shape.count / lines - 1) / Way::template subtree<typename View::Value, A> + 1;
  if (groups == 1) return detail::reduceLevel<Site, Way>(where, op, out, input, lines);
  Vector<A> totals = uninitialized<A>(lines * groups);
  detail::reduceLevel<Site, Way>(where, op, detail::viewOf(totals), input, lines);
  detail::reduceLines<Auxiliary<Site>, Way>(where, op, out, detail::readView(totals), lines);
}

template <class Site, class Way, class Op, class View>
Vector<AccumulatorOf<Op, typename View::Value, NoInit>> reduceAxis(Where where, Op& op, const View& input);

template <class Site, class Way, class Op, class Out, class View>
void reduceAxisInto(Where where, Op& op, const Out& out, const View& input) {
  using A = AccumulatorOf<Op, typename View::Value, NoInit>;
  static_assert(View::rank == 2 || anyIsMistaken<typename View::Value>,
                "reduceRows and reduceCols take a skel::Matrix");
  if constexpr (View::rank == 2 && checkOperator<Op, typename View::Value, NoInit>()) {
    const std::size_t lines = Way::lines(input.shape);
    requireOutputShape(where, out.shape, {lines});
    if (lines == 0) return executeNothing<Site>();
    if (input.shape.count == 0) fail(where, Way::emptyLines);

    if constexpr (!std::is_same_v<A, typename Out::Value>) {
      const auto totals = detail::reduceAxis<Site, Way>(where, op, input);
      detail::mapInto<Auxiliary<Site>>(where, identity, out, detail::readView(totals));
    } else {
      detail::checkOperatorOnSamples<Site, Produce<const Identity, A, typename View::Parameter>, A>(
          where, identity, op, input);
      detail::reduceLines<Site, Way>(where, op, out, input, lines);
    }
  }
}

template <class Site, class Way, class Op, class View>
Vector<AccumulatorOf<Op, typename View::Value, NoInit>> reduceAxis(Where where, Op& op, const View& input) {
  auto totals = uninitialized<AccumulatorOf<Op, typename View::Value, NoInit>>(Way::lines(input.shape));
  detail::reduceAxisInto<Site, Way>(where, op, detail::viewOf(totals), input);
  return totals;
}

}  // namespace skel::detail
