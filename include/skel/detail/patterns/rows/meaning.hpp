// What reduceRows and reduceCols mean: a job for each few levels of the fixed tree. Down the columns, each
// job is a map.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/rows/descriptor.hpp>

#include <algorithm>

namespace skel::detail {

/// Kernels fetch the element themselves, through the Uniform.
template <class F, class Accumulator, class T> struct RowTerm {
  static constexpr EntryTraits traits{};
  static void call(F& f, const Uniform<Axis<T>>* /*uniform*/, const T* element, Fresh<Accumulator>* result) {
    ::new (static_cast<void*>(result)) Accumulator(f(*element));
  }
};

/// Neighbouring calls of ColumnSubtree read neighbouring elements, however many each takes.
template <class Accumulator> inline constexpr std::size_t columnSubtree = sizeof(Accumulator) > 16 ? 4 : 32;

/// One level of the fixed tree (tree.hpp) down the columns.
template <class Op, class Accumulator, class T> struct ColumnSubtree {
  static constexpr EntryTraits traits{};
  static void call(Op& op, const Uniform<Axis<T>>* uniform, const Position<1>* position,
                   Fresh<Accumulator>* result) {
    constexpr std::size_t size = columnSubtree<Accumulator>;
    const Axis<T>& axis = uniform->value;
    const std::size_t group = position->index / axis.cols;
    const T* const start = axis.elements + group * (size - 1) * axis.cols + position->index;
    const std::size_t rest = axis.length - group * size;
    ::new (static_cast<void*>(result)) Accumulator(rest >= size ? whole<size>(op, start, axis.cols)
                                                                : part<size>(op, start, axis.cols, rest));
  }

  template <std::size_t Count> static Accumulator whole(Op& op, const T* start, std::size_t stride) {
    if constexpr (Count == 1) {
      return Accumulator(*start);
    } else {
      const Accumulator left = whole<Count / 2>(op, start, stride);
      const Accumulator right = whole<Count / 2>(op, start + Count / 2 * stride, stride);
      return Accumulator(op(left, right));
    }
  }

  template <std::size_t Count> static Accumulator part(Op& op, const T* start, std::size_t stride,
                                                       std::size_t present) {
    if constexpr (Count == 2) {
      return Accumulator(*start);
    } else {
      constexpr std::size_t half = Count / 2;
      // One call for both cases keeps the code linear in Count.
      Fresh<Accumulator> rest;
      const std::size_t skipped = present >= half ? half : 0;
      if (present != skipped)
        ::new (static_cast<void*>(&rest))
            Accumulator(part<half>(op, start + skipped * stride, stride, present - skipped));
      if (skipped == 0) return rest.value();
      const Accumulator left = whole<half>(op, start, stride);
      return present == half ? left : Accumulator(op(left, rest.value()));
    }
  }
};

/// Each way has `subtree<T, A>`, the elements that one job joins, and `level`, that job.
struct AlongRows {
  static constexpr const char* emptyLines = "the rows are empty";
  template <class T, class A> static constexpr std::size_t subtree = rowSubtree<T, A>;
  static std::size_t lines(const Shape& shape) { return shape.rows(); }

  template <class Site, class Op, class Out, class View>
  static void level(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
    using T = typename View::Value;
    using A = typename Out::Value;
    const std::size_t length = input.shape.count / lines;
    const std::size_t groups = out.shape.count / lines;
    const Uniform<Axis<T>> uniform{{nullptr, length, groups, 0}};
    const Binding bindings[] = {detail::bindingOf(input, offsetof(Axis<T>, elements),
                                                  lines == 1 ? Extent{Extent::Kind::scaled, 1, subtree<T, A>}
                                                             : Extent{Extent::Kind::scaled, groups, length})};
    Operand operands[] = {{}, detail::outputOperand(out)};
    execute<Site, Job<patterns::Rows, false, RowTerm<const Identity, A, T>, Combine<Op, A>>>(
        std::tie(identity, op),
        {.where = where, .count = out.shape.count, .uniform = &uniform, .bindings = bindings}, operands,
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
  static std::size_t lines(const Shape& shape) { return shape.cols(); }

  template <class Site, class Op, class Out, class View>
  static void level(Where where, Op& op, const Out& out, const View& input, std::size_t lines) {
    using T = typename View::Value;
    using A = typename Out::Value;
    const Binding bindings[] = {detail::bindingOf(input, offsetof(Axis<T>, elements),
                                                  {Extent::Kind::scaled, lines, subtree<T, A> * lines})};
    detail::produceInto<Site, patterns::Map, ColumnSubtree<Op, A, T>>(
        where, op, Uniform<Axis<T>>{{nullptr, input.shape.count / lines, out.shape.count / lines, lines}},
        bindings, [&](Axis<T>& onHost) { onHost.elements = input.onHost(); }, out, IndexView<1>{});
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
  static_assert(View::rank == 2, "reduceRows and reduceCols take a skel::Matrix");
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
