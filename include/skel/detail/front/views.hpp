// Every input and output of a skeleton, reduced to one of a few small values. Each view has
//   Value       its element type,
//   Parameter   what an entry (entries.hpp) takes a pointer to,
//   rank, shape,
//   operand()   its description for the runtime, and
//   onHost()    something that gives a Parameter by subscript, for the plain build.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/detail/front/entries.hpp>
#include <skel/detail/front/mistaken.hpp>
#include <skel/window.hpp>

#include <ranges>
#include <span>
#include <string>

namespace skel::detail {

struct Shape {
  std::size_t count = 0;
  unsigned rank = 1;
  /// The outermost comes first.
  std::array<std::size_t, highestRank> extents = {count};

  template <class... Extents> static Shape of(Extents... extents) {
    return {volume(extents...), sizeof...(Extents), {extents...}};
  }
  bool operator==(const Shape&) const = default;

  [[nodiscard]] std::size_t rows() const { return extents[0]; }
  [[nodiscard]] std::size_t cols() const { return extents[rank - 1]; }
  /// Axes count from the innermost here, and one that the shape lacks has one element.
  [[nodiscard]] std::size_t along(unsigned axis) const { return axis < rank ? extents[rank - 1 - axis] : 1; }
  [[nodiscard]] std::string text() const {
    std::string text = std::to_string(extents[0]);
    for (unsigned axis = 1; axis < rank; ++axis) text += " x " + std::to_string(extents[axis]);
    return text;
  }
};

template <class T> inline constexpr Access accessTo = std::is_const_v<T> ? Access::read : Access::update;

/// Elements of a container, left where they are. T is const unless they may be changed.
template <class T, unsigned Rank = 1> struct StorageView {
  static constexpr unsigned rank = Rank;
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
  [[nodiscard]] StorageView<const T, Rank> readOnly() const { return {storage, first, shape}; }
};

template <class T> struct HostView {
  static constexpr unsigned rank = 1;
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

template <unsigned Rank, class Counter = void> struct IndexView {
  static constexpr unsigned rank = Rank;
  using Parameter = const Position<Rank, Counter>;
  using Value = Argument<Parameter>;
  Shape shape;
  /// The outermost comes first.
  Ramp ramps[Rank] = {};

  [[nodiscard]] static Operand operand() { return {}; }
  [[nodiscard]] IndexView onHost() const { return *this; }
  [[nodiscard]] IndexView readOnly() const { return *this; }
  Parameter operator[](std::size_t index) const { return {index}; }
};

template <class View> inline constexpr bool isStored =
    std::is_pointer_v<decltype(std::declval<const View&>().onHost())>;

/// `count` elements of a view from `first` on, in storage order.
template <class T, unsigned Rank> StorageView<T> partOf(const StorageView<T, Rank>& whole, std::size_t first,
                                                        std::size_t count) {
  return {whole.storage, whole.first + first, {count}};
}
template <class T> HostView<T> partOf(const HostView<T>& whole, std::size_t first, std::size_t count) {
  return {whole.data + first, {count}};
}

template <class T> StorageView<T> containerView(Vector<T>& vector) {
  return {&storageOf(vector), 0, {vector.size()}};
}
template <class T> StorageView<const T> containerView(const Vector<T>& vector) {
  return {&storageOf(vector), 0, {vector.size()}};
}
template <class T> StorageView<T, 2> containerView(Matrix<T>& matrix) {
  return {&storageOf(matrix), 0, Shape::of(matrix.rows(), matrix.cols())};
}
template <class T> StorageView<const T, 2> containerView(const Matrix<T>& matrix) {
  return {&storageOf(matrix), 0, Shape::of(matrix.rows(), matrix.cols())};
}

template <class T, std::size_t Rank> Shape shapeOf(const Tensor<T, Rank>& tensor) {
  return {tensor.size(),
          Rank,
          {tensor.extent(0), tensor.extent(1), tensor.extent(2), Rank == 4 ? tensor.extent(Rank - 1) : 0}};
}
template <class T, std::size_t Rank> StorageView<T, Rank> containerView(Tensor<T, Rank>& tensor) {
  return {&storageOf(tensor), 0, detail::shapeOf(tensor)};
}
template <class T, std::size_t Rank> StorageView<const T, Rank> containerView(const Tensor<T, Rank>& tensor) {
  return {&storageOf(tensor), 0, detail::shapeOf(tensor)};
}

template <std::integral T, class Bound> IndexView<1, T> counterView(
    const std::ranges::iota_view<T, Bound>& numbers) {
  static_assert(std::ranges::sized_range<decltype(numbers)> && sizeof(T) <= sizeof(std::size_t),
                "std::views::iota needs an end, and integers of up to 64 bits, to be a skeleton's input");
  return {{static_cast<std::size_t>(numbers.size())}, {{static_cast<std::uint64_t>(*numbers.begin())}}};
}

template <class G, class View>
void addRamps([[maybe_unused]] G& grid, [[maybe_unused]] std::size_t place,
              [[maybe_unused]] const View& input) {
  if constexpr (isRange<typename View::Parameter>) {
    for (unsigned axis = 0; axis < View::rank; ++axis) {
      const Ramp ramp = grid.ramps[place][axis] = input.ramps[View::rank - 1 - axis];
      grid.hasUnitSteps &= ramp.step == 1;
    }
    grid.firstCol = static_cast<std::uint8_t>(grid.ramps[place][0].first);
  }
}

/// The Uniform for a call over these inputs.
template <class... Views> auto gridOf(const Shape& shape, const Views&... inputs) {
  Uniform<GridFor<typename Views::Parameter...>> uniform{};
  static_cast<Grid&>(uniform.value) = {shape.along(0), shape.along(1), shape.along(2)};
  std::size_t place = 0;
  (detail::addRamps(uniform.value, place++, inputs), ...);
  return uniform;
}

/// The public types for each number of dimensions.
template <class T, unsigned Rank> struct OfRank {
  using Container = Tensor<T, Rank>;
  using Neighbours = std::conditional_t<Rank == 3, Window3<T>, Window4<T>>;
  static Container make(const Shape& shape) { return uninitializedTensor<T, Rank>(shape.extents.data()); }
};
template <class T> struct OfRank<T, 1> {
  using Container = Vector<T>;
  using Neighbours = Window<T>;
  static Container make(const Shape& shape) { return uninitialized<T>(shape.count); }
};
template <class T> struct OfRank<T, 2> {
  using Container = Matrix<T>;
  using Neighbours = Window2<T>;
  static Container make(const Shape& shape) { return uninitializedMatrix<T>(shape.rows(), shape.cols()); }
};

template <class... Views> inline constexpr unsigned rankOf = [] {
  unsigned rank = 1;
  ((rank = Views::rank > rank ? Views::rank : rank), ...);
  return rank;
}();

/// The container for the results of a call over these views.
template <class T, class... Views> using ContainerFor = typename OfRank<T, rankOf<Views...>>::Container;

template <class T, class... Views> ContainerFor<T, Views...> uninitializedFor(const Shape& shape) {
  return OfRank<T, rankOf<Views...>>::make(shape);
}

/// For the skeletons that must leave other arguments to other functions of their name.
template <class T>
concept SkeletonInput = requires(T& input) { input.readOnly().operand(); } || requires(T& input) {
  detail::containerView(input);
} || requires(T& input) { detail::counterView(input); } || requires(T& input) { std::span(input); };

template <class View> struct Into {
  View view;
};
/// Where a reduction leaves its total without waiting for it.
template <class T> struct IntoScalar {
  Vector<T>* value;
};
template <class T> inline constexpr bool isInto = false;
template <class View> inline constexpr bool isInto<Into<View>> = true;

/// Says what was probably meant by something that is no input.
template <class Input> struct MistakenInput {
  static constexpr bool isRange = std::ranges::range<Input>;
  static constexpr bool isIterator = std::input_iterator<Input>;
  static constexpr bool isNumber = std::is_arithmetic_v<Input>;
  static_assert(
      !isRange,
      "an input must be contiguous, and this range is not; copy it into a skel::Vector or std::vector");
  static_assert(!isIterator,
                "a pointer or iterator is no input, as it has no length; pass the container itself, or "
                "std::span(pointer, count)");
  static_assert(!isNumber,
                "a number is no input; skel::indices(n) counts up to it, a lambda can capture it, and a "
                "start value follows the inputs");
  static_assert(!isInto<Input>, "skel::into(out) must be the last argument");
  static_assert(isRange || isIterator || isNumber || isInto<Input>,
                "this argument is no input; the function comes first, and then containers, contiguous ranges "
                "or skel::indices");
  static constexpr HostView<Mistaken> view{};
};

/// The view of a container, a slice, indices or a contiguous range; it is writable if `input` is.
template <class Input> auto viewOf(Input& input) {
  if constexpr (requires { input.readOnly().operand(); }) {
    return input;
  } else if constexpr (requires { detail::containerView(input); }) {
    return detail::containerView(input);
  } else if constexpr (requires { detail::counterView(input); }) {
    return detail::counterView(input);
  } else if constexpr (requires { std::span(input); }) {
    const std::span elements(input);
    return HostView<typename decltype(elements)::element_type>{elements.data(), {elements.size()}};
  } else {
    return MistakenInput<std::remove_cv_t<Input>>::view;
  }
}

template <class Input> auto readView(Input& input) { return detail::viewOf(input).readOnly(); }
template <class Input> using ReadView = decltype(detail::readView(std::declval<Input&>()));

/// What a user function is given for each element of an input.
template <class Input> using ArgumentFrom = Argument<typename ReadView<Input>::Parameter>;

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

inline void requireOutputShape(Where where, const Shape& output, const Shape& result) {
  // A slice or a host range has no rows, and takes a grid in storage order.
  if (output == result || (output.rank == 1 && output.count == result.count)) return;
  fail(where, "the output has " + output.text() + " elements, but the result has " + result.text());
}

}  // namespace skel::detail
