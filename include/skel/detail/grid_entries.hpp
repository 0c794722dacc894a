// The entries (entries.hpp) of the skeletons that reach beyond one element of each input.
#pragma once

#include <skel/detail/entries.hpp>
#include <skel/window.hpp>

#include <span>

namespace skel::detail {

/// `Neighbours` is Window or Window2.
template <class F, class Result, class Neighbours, class T, class Rule> struct Overlap {
  static void call(F& f, const Given<Stencil<T>>* given, const Position* position, Fresh<Result>* result) {
    const Stencil<T>& stencil = given->value;
    constexpr bool isLine = std::is_same_v<Neighbours, Window<T>>;
    Surroundings<T> around{&stencil,         Rule::value,           isLine, stencil.row, stencil.col,
                           stencil.gathered, stencil.gatheredStride};
    if (stencil.gathered == nullptr) {
      around.row = isLine ? 0 : position->index / stencil.cols;
      around.col = position->index - around.row * stencil.cols;
      around.stride = stencil.cols;
      const auto isInside = [](std::int64_t at, std::int64_t radius, std::int64_t length) {
        return at >= radius && at < length - radius;
      };
      if (isInside(around.row, stencil.rowRadius, stencil.rows) &&
          isInside(around.col, stencil.colRadius, stencil.cols)) {
        around.centre = stencil.elements + position->index;
      }
    }
    const Neighbours window(around);
    ::new (static_cast<void*>(result)) Result(f(window));
  }
};

template <class F, class Result, class Left, class Right> struct RowPair {
  static void call(F& f, const Given<Pairs<Left, Right>>* given, const Position* position,
                   Fresh<Result>* result) {
    const Pairs<Left, Right>& pairs = given->value;
    const std::span<const Left> left(pairs.left + position->index / pairs.cols * pairs.leftLength,
                                     pairs.leftLength);
    const std::span<const Right> right(pairs.right + position->index % pairs.cols * pairs.rightLength,
                                       pairs.rightLength);
    ::new (static_cast<void*>(result)) Result(f(left, right));
  }
};

/// Kernels fetch the two elements themselves, through the Given.
template <class F, class Result, class Left, class Right> struct ZipPair {
  static void call(F& f, const Given<Pairs<Left, Right>>* /*given*/, const Left* left, const Right* right,
                   Fresh<Result>* result) {
    ::new (static_cast<void*>(result)) Result(f(*left, *right));
  }
};

/// Kernels fetch the element themselves, through the Given.
template <class F, class Accumulator, class T> struct RowTerm {
  static void call(F& f, const Given<Axis<T>>* /*given*/, const T* element, Fresh<Accumulator>* result) {
    ::new (static_cast<void*>(result)) Accumulator(f(*element));
  }
};

/// Neighbouring calls of ColumnSubtree read neighbouring elements, however many each takes.
template <class Accumulator> inline constexpr std::size_t columnSubtree = sizeof(Accumulator) > 16 ? 4 : 32;

/// One level of the fixed tree (tree.hpp) down the columns.
template <class Op, class Accumulator, class T> struct ColumnSubtree {
  static void call(Op& op, const Given<Axis<T>>* given, const Position* position,
                   Fresh<Accumulator>* result) {
    constexpr std::size_t size = columnSubtree<Accumulator>;
    const Axis<T>& axis = given->value;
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

}  // namespace skel::detail
