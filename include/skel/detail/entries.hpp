// How a user function is applied to one element. The plain build calls these entries; skelc lowers the very
// same ones into a Body (body.hpp), and reads the operands off their parameter lists:
//   const T*  an input      T*  an input that may be changed      const Position*  an index
//   Fresh<T>*  where the result goes                              const Given<T>*  the call's Given
#pragma once

#include <skel/detail/givens.hpp>
#include <skel/matrix.hpp>

#include <new>
#include <utility>

namespace skel::detail {

struct Position {
  std::size_t index;
};

/// The same in a two-dimensional call.
struct Position2 {
  std::size_t index;
};

template <class T> struct Given {
  T value;
};

/// Room for a T.
template <class T> struct Fresh {
  alignas(T) std::byte bytes[sizeof(T)];

  [[nodiscard]] const T& value() const { return *std::launder(reinterpret_cast<const T*>(bytes)); }
};

template <class T> T& argumentFrom(T* element, const Grid& /*grid*/) { return *element; }
inline std::size_t argumentFrom(const Position* position, const Grid& /*grid*/) { return position->index; }
inline Index2 argumentFrom(const Position2* position, const Grid& grid) {
  return {position->index / grid.cols, position->index % grid.cols};
}
template <class Parameter> using Argument =
    decltype(detail::argumentFrom(std::declval<Parameter*>(), Grid{}));

/// Stands in for the element function of a bare reduction or scan.
struct Identity {
  template <class T> T operator()(const T& value) const { return value; }
};

template <class F, class Result, class... Parameters> struct Produce {
  static void call(F& f, const Given<Grid>* grid, Parameters*... inputs, Fresh<Result>* result) {
    ::new (static_cast<void*>(result)) Result(f(detail::argumentFrom(inputs, grid->value)...));
  }
};

template <class F, class... Parameters> struct Visit {
  static void call(F& f, const Given<Grid>* grid, Parameters*... inputs) {
    static_cast<void>(f(detail::argumentFrom(inputs, grid->value)...));
  }
};

template <class F, class T, class Parameter> struct Sift {
  static void call(F& f, const Given<Grid>* grid, Parameter* input, Fresh<T>* value, Fresh<bool>* passes) {
    ::new (static_cast<void*>(value)) T(detail::argumentFrom(input, grid->value));
    ::new (static_cast<void*>(passes)) bool(f(detail::argumentFrom(input, grid->value)));
  }
};

template <class Op, class Accumulator> struct Combine {
  static void call(Op& op, const Accumulator* left, const Accumulator* right, Fresh<Accumulator>* result) {
    ::new (static_cast<void*>(result)) Accumulator(op(*left, *right));
  }
};

/// One pass over the data. `Fold` is a Combine, or void in a map.
template <Pattern How, bool HasInit, class Element, class Fold> struct Job {
  using ElementEntry = Element;
  using FoldEntry = Fold;

  /// Instantiates the entries, which skelc needs and which only the devices may ever run.
  static void instantiate() {
    static_cast<void>(&Element::call);
    if constexpr (!std::is_void_v<Fold>) static_cast<void>(&Fold::call);
  }
};

}  // namespace skel::detail
