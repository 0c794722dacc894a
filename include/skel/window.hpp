// What mapOverlap's function sees of an element's neighbours, and what lies beyond the edges.
#pragma once

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/storage/subscripts.hpp>

#include <new>

#ifdef __SKELC__
// Where a neighbour is depends on the kernel, so skelc leaves that open (lowered/windows.hpp).
extern "C" [[gnu::const]] const void* skelNeighbour(const void* elements, std::ptrdiff_t dRow,
                                                    std::ptrdiff_t dCol, std::ptrdiff_t dPlane,
                                                    std::ptrdiff_t dVolume) noexcept;
#endif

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
  Cell cell;

  template <int Rank>
  [[nodiscard]] T at(std::ptrdiff_t dRow, std::ptrdiff_t dCol, std::ptrdiff_t dPlane = 0,
                     std::ptrdiff_t dVolume = 0) const {
    SKEL_CHECK(isWithin(dRow, stencil->rowRadius) && isWithin(dCol, stencil->colRadius) &&
                   isWithin(dPlane, stencil->planeRadius) && isWithin(dVolume, stencil->volumeRadius),
               "a window's offset is beyond its radius");
#ifdef __SKELC__
    return *static_cast<const T*>(skelNeighbour(stencil->elements, dRow, dCol, dPlane, dVolume));
#else
    const std::int64_t r = static_cast<std::int64_t>(cell.row) + dRow;
    const std::int64_t c = static_cast<std::int64_t>(cell.col) + dCol;
    const std::int64_t p = static_cast<std::int64_t>(cell.plane) + dPlane;
    const std::int64_t v = static_cast<std::int64_t>(cell.volume) + dVolume;
    return *std::launder(edge == Edge::pad    ? stencil->template find<Edge::pad, Rank>(r, c, p, v)
                         : edge == Edge::wrap ? stencil->template find<Edge::wrap, Rank>(r, c, p, v)
                                              : stencil->template find<Edge::nearest, Rank>(r, c, p, v));
#endif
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

  T operator()(std::ptrdiff_t offset) const { return surroundings_.template at<1>(0, offset); }
  [[nodiscard]] std::size_t index() const { return surroundings_.cell.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

template <class T> class Window2 {
 public:
  explicit Window2(const detail::Surroundings<T>& surroundings) : surroundings_(surroundings) {}

  T operator()(std::ptrdiff_t dRow, std::ptrdiff_t dCol) const {
    return surroundings_.template at<2>(dRow, dCol);
  }
  [[nodiscard]] std::size_t row() const { return surroundings_.cell.row; }
  [[nodiscard]] std::size_t col() const { return surroundings_.cell.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

template <class T> class Window3 {
 public:
  explicit Window3(const detail::Surroundings<T>& surroundings) : surroundings_(surroundings) {}

  T operator()(std::ptrdiff_t dPlane, std::ptrdiff_t dRow, std::ptrdiff_t dCol) const {
    return surroundings_.template at<3>(dRow, dCol, dPlane);
  }
  [[nodiscard]] std::size_t plane() const { return surroundings_.cell.plane; }
  [[nodiscard]] std::size_t row() const { return surroundings_.cell.row; }
  [[nodiscard]] std::size_t col() const { return surroundings_.cell.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

template <class T> class Window4 {
 public:
  explicit Window4(const detail::Surroundings<T>& surroundings) : surroundings_(surroundings) {}

  T operator()(std::ptrdiff_t dVolume, std::ptrdiff_t dPlane, std::ptrdiff_t dRow,
               std::ptrdiff_t dCol) const {
    return surroundings_.template at<4>(dRow, dCol, dPlane, dVolume);
  }
  [[nodiscard]] std::size_t volume() const { return surroundings_.cell.volume; }
  [[nodiscard]] std::size_t plane() const { return surroundings_.cell.plane; }
  [[nodiscard]] std::size_t row() const { return surroundings_.cell.row; }
  [[nodiscard]] std::size_t col() const { return surroundings_.cell.col; }

 private:
  detail::Surroundings<T> surroundings_;
};

}  // namespace skel
