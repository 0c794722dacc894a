// Inputs and outputs that are not containers.
#pragma once

#include <skel/detail/views.hpp>

namespace skel {

/// The input 0, 1, ..., count - 1. It takes no memory.
inline detail::IndexView<false> indices(std::size_t count) { return {{count}}; }

/// The input Index2{0, 0}, Index2{0, 1}, ... in row-major order.
inline detail::IndexView<true> indices(std::size_t rows, std::size_t cols) {
  return {detail::Shape::grid(rows, cols)};
}

/// `count` elements of a container from `first` on, in storage order, left where they are.
template <class Container>
auto slice(Container&& container, std::size_t first, std::size_t count,
           detail::Where where = detail::Where::caller()) {
  const auto whole = detail::viewOf(container);
  static_assert(requires { whole.storage; }, "slice takes a skel container; for a host range, use std::span");
  if (first > whole.shape.count || count > whole.shape.count - first) {
    detail::fail(where, "a slice of " + std::to_string(count) + " elements from " + std::to_string(first) +
                            " does not fit in " + std::to_string(whole.shape.count));
  }
  return detail::StorageView<typename decltype(whole)::Parameter>{
      whole.storage, whole.first + first, {count}};
}

/// As a skeleton's last argument, where to write its result. It may overlap an input.
template <class Output> auto into(Output&& output) {
  return detail::Into<decltype(detail::viewOf(output))>{detail::viewOf(output)};
}

}  // namespace skel
