// skel::Matrix: a row-major grid whose elements move to wherever they are used, as a Vector's do.
#pragma once

#include <skel/vector.hpp>

namespace skel {

struct Index2 {
  std::size_t row;
  std::size_t col;

  bool operator==(const Index2&) const = default;
};

template <class T> class Matrix;

namespace detail {

template <class T> Storage& storageOf(const Matrix<T>& matrix);
template <class T> Matrix<T> uninitializedMatrix(std::size_t rows, std::size_t cols);

inline std::string shapeText(std::size_t rows, std::size_t cols) {
  return std::to_string(rows) + " x " + std::to_string(cols);
}

inline std::size_t area(std::size_t rows, std::size_t cols) {
  std::size_t count = 0;
  if (__builtin_mul_overflow(rows, cols, &count))
    fail({}, shapeText(rows, cols) + " elements are more than the address space holds");
  return count;
}

}  // namespace detail

template <class T> class Matrix : detail::by_adl::Container<2> {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using iterator = T*;
  using const_iterator = const T*;

  Matrix() = default;
  Matrix(size_type rows, size_type cols) : elements_(detail::area(rows, cols)), rows_(rows), cols_(cols) {}
  Matrix(size_type rows, size_type cols, const T& value)
      : elements_(detail::area(rows, cols), value), rows_(rows), cols_(cols) {}
  Matrix(size_type rows, size_type cols, std::initializer_list<T> values)
      : Matrix(rows, cols, Vector<T>(values)) {}

  /// `elements` are in row-major order.
  template <class Range>
    requires(!std::is_convertible_v<Range, const T&> &&
             std::is_convertible_v<const detail::ContiguousElement<Range>&, T>)
  Matrix(size_type rows, size_type cols, Range&& elements)
      : elements_(std::forward<Range>(elements)), rows_(rows), cols_(cols) {
    if (size() == detail::area(rows, cols)) return;
    detail::raise(Error("a " + detail::shapeText(rows, cols) + " matrix cannot be made of " +
                        std::to_string(size()) + " elements"));
  }

  Matrix(const Matrix&) = default;
  Matrix& operator=(const Matrix&) = default;
  Matrix(Matrix&& other) noexcept { swap(other); }
  Matrix& operator=(Matrix&& other) noexcept {
    Matrix(std::move(other)).swap(*this);
    return *this;
  }
  ~Matrix() = default;

  [[nodiscard]] size_type rows() const noexcept { return rows_; }
  [[nodiscard]] size_type cols() const noexcept { return cols_; }
  [[nodiscard]] size_type size() const noexcept { return elements_.size(); }
  [[nodiscard]] bool empty() const noexcept { return elements_.empty(); }

  T& operator()(size_type row, size_type col) { return *detail::cellAt(data(), row, col, rows_, cols_); }
  const T& operator()(size_type row, size_type col) const {
    return *detail::cellAt(data(), row, col, rows_, cols_);
  }
  [[nodiscard]] std::span<T> row(size_type row) { return {detail::rowAt(data(), row, rows_, cols_), cols_}; }
  [[nodiscard]] std::span<const T> row(size_type row) const {
    return {detail::rowAt(data(), row, rows_, cols_), cols_};
  }

#ifdef __SKELC__
  [[nodiscard]] T get(size_type row, size_type col) const { return (*this)(row, col); }
  void set(size_type row, size_type col, const T& value) {
    ::new (static_cast<void*>(__builtin_addressof((*this)(row, col)))) T(value);
  }
#else
  [[nodiscard]] T get(size_type row, size_type col) const { return elements_.get(checked(row, col)); }
  void set(size_type row, size_type col, const T& value) { elements_.set(checked(row, col), value); }
#endif

  [[nodiscard]] T* data() { return elements_.data(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  [[nodiscard]] iterator begin() { return elements_.begin(); }
  [[nodiscard]] const_iterator begin() const { return elements_.begin(); }
  [[nodiscard]] iterator end() { return elements_.end(); }
  [[nodiscard]] const_iterator end() const { return elements_.end(); }

  void fill(const T& value) { elements_.fill(value); }

  /// An overlap's radius counts rows.
  void setDistribution(detail::Distribution distribution) {
    distribution.radius = (distribution.radius < rows_ ? distribution.radius : rows_) * cols_;
    elements_.setDistribution(distribution);
  }

  void swap(Matrix& other) noexcept {
    elements_.swap(other.elements_);
    std::swap(rows_, other.rows_);
    std::swap(cols_, other.cols_);
  }
  friend void swap(Matrix& left, Matrix& right) noexcept { left.swap(right); }

  friend bool operator==(const Matrix& left, const Matrix& right) {
    return left.rows_ == right.rows_ && left.cols_ == right.cols_ && left.elements_ == right.elements_;
  }

 private:
  friend detail::ContainerLayout;
  friend detail::Storage& detail::storageOf<T>(const Matrix&);
  friend Matrix detail::uninitializedMatrix<T>(std::size_t, std::size_t);

  [[nodiscard]] size_type checked(size_type row, size_type col) const {
    if (row >= rows_) detail::failOutOfRange(row, rows_);
    if (col >= cols_) detail::failOutOfRange(col, cols_);
    return row * cols_ + col;
  }

  Vector<T> elements_;
  size_type rows_ = 0;
  size_type cols_ = 0;
};

namespace detail {

template <class T> Storage& storageOf(const Matrix<T>& matrix) { return detail::storageOf(matrix.elements_); }

template <class T> Matrix<T> uninitializedMatrix(std::size_t rows, std::size_t cols) {
  Matrix<T> matrix;
  matrix.elements_ = uninitialized<T>(area(rows, cols));
  matrix.rows_ = rows;
  matrix.cols_ = cols;
  return matrix;
}

}  // namespace detail
}  // namespace skel
