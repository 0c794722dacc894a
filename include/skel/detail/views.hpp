// Every input and output of a skeleton, reduced to one of a few small values. Each view has
//   Value       its element type,
//   Parameter   what an entry (entries.hpp) takes a pointer to,
//   shape,
//   operand()   its description for the runtime, and
//   onHost()    something that gives a Parameter by subscript, for the plain build.
#pragma once

#include <skel/detail/call.hpp>
#include <skel/detail/entries.hpp>
#include <skel/matrix.hpp>

#include <span>
#include <string>

namespace skel::detail {

struct Shape {
  std::size_t count = 0;
  bool isGrid = false;
  std::size_t rows = 0;
  std::size_t cols = 0;

  static Shape grid(std::size_t rows, std::size_t cols) { return {area(rows, cols), true, rows, cols}; }
  bool operator==(const Shape&) const = default;
  [[nodiscard]] std::string text() const { return isGrid ? shapeText(rows, cols) : std::to_string(count); }
};

template <class T> inline constexpr Access accessTo = std::is_const_v<T> ? Access::read : Access::update;

/// Elements of a container, left where they are. T is const unless they may be changed.
template <class T, bool IsGrid = false> struct StorageView {
  static constexpr bool isGrid = IsGrid;
  using Value = std::remove_const_t<T>;
  using Parameter = T;
  Storage* storage;
  std::size_t first;
  Shape shape;

  [[nodiscard]] Operand operand() const { return {accessTo<T>, sizeof(T), alignof(T), storage, first}; }
  [[nodiscard]] T* onHost() const {
    if constexpr (std::is_const_v<T>) {
      return reinterpret_cast<T*>(storage->forReading()) + first;
    } else {
      return reinterpret_cast<T*>(storage->forWriting()) + first;
    }
  }
  [[nodiscard]] StorageView<const T, IsGrid> readOnly() const { return {storage, first, shape}; }
};

template <class T> struct HostView {
  static constexpr bool isGrid = false;
  using Value = std::remove_const_t<T>;
  using Parameter = T;
  static_assert(checkElement<Value>());
  T* data;
  Shape shape;

  [[nodiscard]] Operand operand() const {
    return {accessTo<T>, sizeof(T), alignof(T), nullptr, 0, const_cast<Value*>(data)};
  }
  [[nodiscard]] T* onHost() const { return data; }
  [[nodiscard]] HostView<const T> readOnly() const { return {data, shape}; }
};

template <bool IsGrid> struct IndexView {
  static constexpr bool isGrid = IsGrid;
  using Value = std::conditional_t<IsGrid, Index2, std::size_t>;
  using Parameter = const std::conditional_t<IsGrid, Position2, Position>;
  Shape shape;

  [[nodiscard]] static Operand operand() { return {}; }
  [[nodiscard]] IndexView onHost() const { return *this; }
  [[nodiscard]] IndexView readOnly() const { return *this; }
  Parameter operator[](std::size_t index) const { return {index}; }
};

template <class T> StorageView<T> containerView(Vector<T>& vector) {
  return {&storageOf(vector), 0, {vector.size()}};
}
template <class T> StorageView<const T> containerView(const Vector<T>& vector) {
  return {&storageOf(vector), 0, {vector.size()}};
}
template <class T> StorageView<T, true> containerView(Matrix<T>& matrix) {
  return {&storageOf(matrix), 0, Shape::grid(matrix.rows(), matrix.cols())};
}
template <class T> StorageView<const T, true> containerView(const Matrix<T>& matrix) {
  return {&storageOf(matrix), 0, Shape::grid(matrix.rows(), matrix.cols())};
}

/// The container for the results of a call over these views.
template <class T, class... Views> using ContainerFor =
    std::conditional_t<(Views::isGrid || ...), Matrix<T>, Vector<T>>;

template <class T, class... Views> ContainerFor<T, Views...> uninitializedFor(Shape shape) {
  if constexpr ((Views::isGrid || ...)) {
    return uninitializedMatrix<T>(shape.rows, shape.cols);
  } else {
    return uninitialized<T>(shape.count);
  }
}

/// Calls `fill` on a new container at the address that it will keep, which a recorded call relies on.
template <class T, class... Views, class Fill> ContainerFor<T, Views...> madeInPlace(Shape shape, Fill fill) {
  return ContainerFor<T, Views...>(InPlace{}, [&](ContainerFor<T, Views...>& self) {
    self = uninitializedFor<T, Views...>(shape);
    fill(self);
  });
}

/// The view of anything that SPEC calls an input; it is writable if `input` is.
template <class Input> auto viewOf(Input& input) {
  if constexpr (requires { input.readOnly().operand(); }) {
    return input;
  } else if constexpr (requires { detail::containerView(input); }) {
    return detail::containerView(input);
  } else {
    static_assert(
        requires { std::span(input); },
        "a skeleton's input is a skel container, skel::indices or a contiguous range such as std::vector");
    const std::span elements(input);
    return HostView<typename decltype(elements)::element_type>{elements.data(), {elements.size()}};
  }
}

template <class Input> auto readView(Input& input) { return detail::viewOf(input).readOnly(); }
template <class Input> using ReadView = decltype(detail::readView(std::declval<Input&>()));

/// What a user function is given for each element of an input.
template <class Input> using ArgumentFrom = Argument<typename ReadView<Input>::Parameter>;

template <class View> struct Into {
  View view;
};
template <class T> inline constexpr bool isInto = false;
template <class View> inline constexpr bool isInto<Into<View>> = true;

/// The shape that all inputs share.
template <class First, class... Rest> Shape commonShape(Where where, const First& first,
                                                        const Rest&... rest) {
  const Shape shapes[] = {first.shape, rest.shape...};
  for (const Shape& shape : shapes) {
    if (shape == first.shape) continue;
    fail(where, "the inputs differ in shape: " + first.shape.text() + " and " + shape.text() + " elements");
  }
  return first.shape;
}

inline void requireOutputShape(Where where, Shape output, Shape result) {
  // A slice or a host range has no rows, and takes a grid in storage order.
  if (output == result || (!output.isGrid && output.count == result.count)) return;
  fail(where, "the output has " + output.text() + " elements, but the result has " + result.text());
}

}  // namespace skel::detail
