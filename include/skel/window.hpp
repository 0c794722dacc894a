// What mapOverlap's function sees of an element's neighbours, and what lies beyond the edges.
#pragma once

#include <skel/detail/givens.hpp>
#include <skel/detail/subscripts.hpp>

#include <new>

namespace skel {
namespace detail {

template <class T> struct Pad {
  static constexpr Edge edge = Edge::pad;
  T value;
};
template <Edge How> struct Unpadded {
  static constexpr Edge edge = How;
};

/// The neighbours of one element.
template <class T> struct Surroundings {
  const Stencil<T>* stencil;
  Edge edge;
  bool isLine;
  std::size_t row;
  std::size_t col;
  /// If every neighbour is `dRow * stride + dCol` from here; else null.
  const T* centre;
  std::ptrdiff_t stride;

  [[nodiscard]] T at(std::ptrdiff_t dRow, std::ptrdiff_t dCol) const {
    SKEL_CHECK(isWithin(dRow, stencil->rowRadius) && isWithin(dCol, stencil->colRadius),
               "a window's offset is beyond its radius");
    if (centre != nullptr) return centre[dRow * stride + dCol];
    const std::int64_t r = onGrid(static_cast<std::int64_t>(row) + dRow, stencil->rows, edge);
    const std::int64_t c = onGrid(static_cast<std::int64_t>(col) + dCol, stencil->cols, edge);
    if (edge == Edge::pad && (r < 0 || c < 0))
      return *std::launder(reinterpret_cast<const T*>(stencil->padding));
    const bool passesEnd =
        isLine ? c != static_cast<std::int64_t>(col) + dCol : r != static_cast<std::int64_t>(row) + dRow;
    return (edge == Edge::wrap && passesEnd ? stencil->farSide : stencil->elements)[r * stencil->cols + c];
  }

  static bool isWithin(std::ptrdiff_t offset, std::int64_t radius) {
    return -radius <= offset && offset <= radius;
  }
};

}  // namespace detail

/// Beyond the edge, every element is `value`.
template <class T> detail::Pad<T> pad(const T& value) { return {value}; }
/// Beyond the edge, each element is the closest one inside.
inline constexpr detail::Unpadded<detail::Edge::nearest> nearest;
/// Beyond the edge, the other side begins.
inline constexpr detail::Unpadded<detail::Edge::wrap> wrap;

template <class T> class Window {
 public:
  explicit Window(const detail::Surroundings<T>& surroundings) : surroundings_(surroundings) {}

  T operator()(std::ptrdiff_t offset) const { return surroundings_.at(0, offset); }
  [[nodiscard]] std::size_t index() const { return surroundings_.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

template <class T> class Window2 {
 public:
  explicit Window2(const detail::Surroundings<T>& surroundings) : surroundings_(surroundings) {}

  T operator()(std::ptrdiff_t dRow, std::ptrdiff_t dCol) const { return surroundings_.at(dRow, dCol); }
  [[nodiscard]] std::size_t row() const { return surroundings_.row; }
  [[nodiscard]] std::size_t col() const { return surroundings_.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

}  // namespace skel
