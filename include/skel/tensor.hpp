// skel::Tensor: what Matrix is to two dimensions, in three or four.
#pragma once

#include <skel/matrix.hpp>

#include <array>
#include <concepts>

namespace skel {

struct Index3 {
  std::size_t plane;
  std::size_t row;
  std::size_t col;

  bool operator==(const Index3&) const = default;
};

struct Index4 {
  std::size_t volume;
  std::size_t plane;
  std::size_t row;
  std::size_t col;

  bool operator==(const Index4&) const = default;
};

template <class T, std::size_t Rank> class Tensor;

namespace detail {

template <class T, std::size_t Rank> Storage& storageOf(const Tensor<T, Rank>& tensor);
template <class T, std::size_t Rank> Tensor<T, Rank> uninitializedTensor(const std::size_t* extents);

inline std::size_t volume(std::size_t extent) { return extent; }
template <class... Rest> std::size_t volume(std::size_t first, std::size_t second, Rest... rest) {
  // Extents beside a zero may be of any size.
  return (... || (rest == 0)) ? 0 : volume(area(first, second), rest...);
}

/// What a Tensor can be made of, after its extents: a value, or the elements in row-major order.
template <class Source, class T>
concept TensorElements =
    !std::is_convertible_v<Source, const T&> && std::is_convertible_v<const ContiguousElement<Source>&, T>;

}  // namespace detail

template <class T, std::size_t Rank> class Tensor : detail::by_adl::Container<Rank> {
  static_assert(Rank == 3 || Rank == 4, "a Tensor has 3 or 4 dimensions; use Vector or Matrix for fewer");
  using Extents = std::array<std::size_t, Rank>;

 public:
  using value_type = T;
  using size_type = std::size_t;
  using iterator = T*;
  using const_iterator = const T*;

  Tensor() = default;

  Tensor(size_type planes, size_type rows, size_type cols)
    requires(Rank == 3)
      : Tensor({planes, rows, cols}, Vector<T>(detail::volume(planes, rows, cols))) {}
  Tensor(size_type planes, size_type rows, size_type cols, const T& value)
    requires(Rank == 3)
      : Tensor({planes, rows, cols}, Vector<T>(detail::volume(planes, rows, cols), value)) {}
  Tensor(size_type planes, size_type rows, size_type cols, std::initializer_list<T> values)
    requires(Rank == 3)
      : Tensor({planes, rows, cols}, Vector<T>(values)) {}
  template <detail::TensorElements<T> Range>
  Tensor(size_type planes, size_type rows, size_type cols, Range&& elements)
    requires(Rank == 3)
      : Tensor({planes, rows, cols}, Vector<T>(std::forward<Range>(elements))) {}

  Tensor(size_type volumes, size_type planes, size_type rows, size_type cols)
    requires(Rank == 4)
      : Tensor({volumes, planes, rows, cols}, Vector<T>(detail::volume(volumes, planes, rows, cols))) {}
  Tensor(size_type volumes, size_type planes, size_type rows, size_type cols, const T& value)
    requires(Rank == 4)
      : Tensor({volumes, planes, rows, cols}, Vector<T>(detail::volume(volumes, planes, rows, cols), value)) {
  }
  Tensor(size_type volumes, size_type planes, size_type rows, size_type cols, std::initializer_list<T> values)
    requires(Rank == 4)
      : Tensor({volumes, planes, rows, cols}, Vector<T>(values)) {}
  template <detail::TensorElements<T> Range>
  Tensor(size_type volumes, size_type planes, size_type rows, size_type cols, Range&& elements)
    requires(Rank == 4)
      : Tensor({volumes, planes, rows, cols}, Vector<T>(std::forward<Range>(elements))) {}

  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;
  Tensor(Tensor&& other) noexcept { swap(other); }
  Tensor& operator=(Tensor&& other) noexcept {
    Tensor(std::move(other)).swap(*this);
    return *this;
  }
  ~Tensor() = default;

  /// Axis 0 is the outermost.
  [[nodiscard]] size_type extent(size_type axis) const {
    SKEL_CHECK(axis < Rank, "an axis is out of bounds");
    return extents_[axis];
  }
  [[nodiscard]] size_type size() const noexcept { return elements_.size(); }
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }

  template <std::convertible_to<size_type>... Subscripts>
    requires(sizeof...(Subscripts) == Rank)
  T& operator()(Subscripts... subscripts) {
    return *cellAt(data(), static_cast<size_type>(subscripts)...);
  }
  template <std::convertible_to<size_type>... Subscripts>
    requires(sizeof...(Subscripts) == Rank)
  const T& operator()(Subscripts... subscripts) const {
    return *cellAt(data(), static_cast<size_type>(subscripts)...);
  }

  template <std::convertible_to<size_type>... Subscripts>
    requires(sizeof...(Subscripts) == Rank)
  [[nodiscard]] T get(Subscripts... subscripts) const {
#ifdef __SKELC__
    return (*this)(subscripts...);
#else
    return elements_.get(checked({static_cast<size_type>(subscripts)...}));
#endif
  }
  void set(size_type plane, size_type row, size_type col, const T& value)
    requires(Rank == 3)
  {
    store(value, plane, row, col);
  }
  void set(size_type volume, size_type plane, size_type row, size_type col, const T& value)
    requires(Rank == 4)
  {
    store(value, volume, plane, row, col);
  }

  [[nodiscard]] T* data() { return elements_.data(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  [[nodiscard]] iterator begin() { return elements_.begin(); }
  [[nodiscard]] const_iterator begin() const { return elements_.begin(); }
  [[nodiscard]] iterator end() { return elements_.end(); }
  [[nodiscard]] const_iterator end() const { return elements_.end(); }

  void fill(const T& value) { elements_.fill(value); }

  /// An overlap's radius counts steps along the outermost axis.
  void setDistribution(detail::Distribution distribution) {
    const size_type steps = distribution.radius < extents_[0] ? distribution.radius : extents_[0];
    distribution.radius = empty() ? 0 : steps * (size() / extents_[0]);
    elements_.setDistribution(distribution);
  }

  void swap(Tensor& other) noexcept {
    elements_.swap(other.elements_);
    extents_.swap(other.extents_);
  }
  friend void swap(Tensor& left, Tensor& right) noexcept { left.swap(right); }

  friend bool operator==(const Tensor& left, const Tensor& right) {
    return left.extents_ == right.extents_ && left.elements_ == right.elements_;
  }

 private:
  friend detail::ContainerLayout;
  friend detail::Storage& detail::storageOf<T, Rank>(const Tensor&);
  friend Tensor detail::uninitializedTensor<T, Rank>(const std::size_t*);

  Tensor(const Extents& extents, Vector<T>&& elements) : elements_(std::move(elements)), extents_(extents) {
    if (size() == countOf(extents)) return;
    std::string shape = std::to_string(extents[0]);
    for (size_type axis = 1; axis < Rank; ++axis) shape += " x " + std::to_string(extents[axis]);
    detail::raise(Error("a " + shape + " tensor cannot be made of " + std::to_string(size()) + " elements"));
  }

  static size_type countOf(const Extents& extents) {
    return detail::volume(extents[0], extents[1], extents[2], Rank == 4 ? extents[Rank - 1] : 1);
  }

  // The plane is added last, so that a kernel that marches through the planes computes the rest once.
  template <class U> U* cellAt(U* first, size_type a, size_type b, size_type c) const {
    SKEL_CHECK(a < extents_[0] && b < extents_[1] && c < extents_[2], "a subscript is out of bounds");
    return detail::markedCell(first + (b * extents_[2] + c) + a * (extents_[1] * extents_[2]), a, b, c);
  }
  template <class U> U* cellAt(U* first, size_type a, size_type b, size_type c, size_type d) const {
    SKEL_CHECK(a < extents_[0] && b < extents_[1] && c < extents_[2] && d < extents_[3],
               "a subscript is out of bounds");
    return detail::markedCell(
        first + (c * extents_[3] + d) + (a * extents_[1] + b) * (extents_[2] * extents_[3]), a, b, c, d);
  }

  template <class... Subscripts> void store(const T& value, Subscripts... subscripts) {
#ifdef __SKELC__
    ::new (static_cast<void*>(__builtin_addressof((*this)(subscripts...)))) T(value);
#else
    elements_.set(checked({subscripts...}), value);
#endif
  }

  [[nodiscard]] size_type checked(const Extents& subscripts) const {
    size_type index = 0;
    for (size_type axis = 0; axis < Rank; ++axis) {
      if (subscripts[axis] >= extents_[axis]) detail::failOutOfRange(subscripts[axis], extents_[axis]);
      index = index * extents_[axis] + subscripts[axis];
    }
    return index;
  }

  Vector<T> elements_;
  Extents extents_ = {};
};

namespace detail {

template <class T, std::size_t Rank> Storage& storageOf(const Tensor<T, Rank>& tensor) {
  return detail::storageOf(tensor.elements_);
}

template <class T, std::size_t Rank> Tensor<T, Rank> uninitializedTensor(const std::size_t* extents) {
  Tensor<T, Rank> tensor;
  for (std::size_t axis = 0; axis < Rank; ++axis) tensor.extents_[axis] = extents[axis];
  tensor.elements_ = uninitialized<T>(Tensor<T, Rank>::countOf(tensor.extents_));
  return tensor;
}

}  // namespace detail
}  // namespace skel
