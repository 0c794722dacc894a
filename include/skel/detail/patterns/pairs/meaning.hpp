// What allPairs means. With a function of two whole rows it is a map over the pairs.
#pragma once

#include <skel/detail/patterns/map/meaning.hpp>
#include <skel/detail/patterns/pairs/descriptor.hpp>

namespace skel::detail {

template <class F, class Result, class Left, class Right> struct RowPair {
  static constexpr EntryTraits traits{};
  static void call(F& f, const Uniform<Pairs<Left, Right>>* uniform, const Position<1>* position,
                   Fresh<Result>* result) {
    const Pairs<Left, Right>& pairs = uniform->value;
    const std::span<const Left> left(
        detail::rowAt(pairs.left, position->index / pairs.cols, SIZE_MAX, pairs.leftLength),
        pairs.leftLength);
    const std::span<const Right> right(pairs.right + position->index % pairs.cols * pairs.rightLength,
                                       pairs.rightLength);
    ::new (static_cast<void*>(result)) Result(f(left, right));
  }
};

/// Kernels fetch the two elements themselves, through the Uniform.
template <class F, class Result, class Left, class Right> struct ZipPair {
  static constexpr EntryTraits traits{.feedsSum = true};
  static void call(F& f, const Uniform<Pairs<Left, Right>>* /*uniform*/, const Left* left, const Right* right,
                   Fresh<Result>* result) {
    ::new (static_cast<void*>(result)) Result(f(*left, *right));
  }
};

template <class Left, class Right> struct RowPairs {
  using Value = Pairs<typename Left::Value, typename Right::Value>;

  [[nodiscard]] Shape shape() const { return Shape::of(left.shape.rows(), right.shape.rows()); }
  [[nodiscard]] Uniform<Value> uniform() const {
    return {{nullptr, nullptr, right.shape.rows(), left.shape.cols(), right.shape.cols()}};
  }
  [[nodiscard]] std::array<Binding, 2> bindings() const {
    return {detail::bindingOf(left, offsetof(Value, left),
                              {Extent::Kind::scaled, right.shape.rows(), left.shape.cols()}),
            detail::bindingOf(right, offsetof(Value, right), {})};
  }
  void operator()(Value& onHost) const {
    onHost.left = left.onHost();
    onHost.right = right.onHost();
  }

  Left left;
  Right right;
};

template <class T> using GridView = StorageView<const T, 2>;

template <class A, class B> RowPairs<GridView<A>, GridView<B>> rowPairs(const Matrix<A>& a,
                                                                        const Matrix<B>& b) {
  return {detail::readView(a), detail::readView(b)};
}

template <class F, class Left, class Right>
using OfRows =
    ResultOf<F, const std::span<const typename Left::Value>&, const std::span<const typename Right::Value>&>;

template <class Site, class F, class Out, class Left, class Right>
void pairRowsInto(Where where, F& f, const Out& out, const RowPairs<Left, Right>& rows) {
  static_assert(!anyIsMistaken<OfRows<F, Left, Right>>,
                "the function must take two rows, each a std::span<const T>, and return a value");
  if constexpr (checkOutput<OfRows<F, Left, Right>, Out>()) {
    requireOutputShape(where, out.shape, rows.shape());
    detail::produceInto<Site, patterns::Map,
                        RowPair<F, typename Out::Value, typename Left::Value, typename Right::Value>>(
        where, f, rows.uniform(), rows.bindings(), rows, out, IndexView<1>{});
  }
}

template <class Zip, class Op, class Left, class Right> using OfPairs =
    AccumulatorOf<Op, TermOf<Zip, Left, Right>, NoInit>;

template <class Site, class Zip, class Op, class Out, class Left, class Right>
void foldPairsInto(Where where, Zip& zip, Op& op, const Out& out, const RowPairs<Left, Right>& rows) {
  using A = OfPairs<Zip, Op, Left, Right>;
  if constexpr (checkReduction<Zip, Op, NoInit, Left, Right>()) {
    const std::size_t length = rows.left.shape.cols();
    if (length != rows.right.shape.cols()) {
      fail(where, "the matrices' rows differ in length: " + std::to_string(length) + " and " +
                      std::to_string(rows.right.shape.cols()));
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
      auto uniform = rows.uniform();
      const auto bindings = rows.bindings();
      Operand operands[] = {{}, {}, detail::outputOperand(out)};
      execute<Site, Job<patterns::Pairs, false, Element, Combine<Op, A>>>(
          std::tie(zip, op),
          {.where = where, .count = out.shape.count, .uniform = &uniform, .bindings = bindings}, operands,
          [&](auto first) {
            rows(uniform.value);
            detail::writeAfterReading(out, [&](auto store) {
              for (std::size_t i = first; i < out.shape.count; ++i) {
                const auto* const left = uniform.value.left + i / uniform.value.cols * length;
                const auto* const right = uniform.value.right + i % uniform.value.cols * length;
                std::optional<A> total(std::in_place, A(zip(*left, *right)));
                for (std::size_t k = 1; k < length; ++k)
                  total.emplace(detail::operatorOf<A>(op)(*total, A(zip(left[k], right[k]))));
                store(i, *total);
              }
            });
          });
    }
  }
}

}  // namespace skel::detail
