// skel::Vector: a std::vector whose elements move to wherever they are used.
//
// Host access brings the container to the host, and non-const access also counts as a change; `get` and `set`
// move one element only. A pointer, reference or iterator stays good for reading until a skeleton writes to
// the container. To write through it, take it again after any skeleton that used the container.
#pragma once

#include <skel/detail/storage/element.hpp>
#include <skel/detail/storage/storage.hpp>
#include <skel/detail/storage/subscripts.hpp>

#include <initializer_list>
#include <span>  // Also declares the iterator concepts, at a fraction of <iterator>'s compile time.

namespace skel {

template <class T> class Vector;

namespace detail {

template <class T> Storage& storageOf(const Vector<T>& vector);

namespace by_adl {
/// A base of the containers, through which argument-dependent lookup searches this namespace too.
template <std::size_t Rank> struct Container {};
}  // namespace by_adl

template <class Range>
using ContiguousElement = typename decltype(std::span(std::declval<Range&>()))::value_type;

/// Looser than std::input_iterator, as std::vector's constructor is.
template <class Iterator>
concept ElementIterator = requires(Iterator iterator) {
  typename std::iter_value_t<Iterator>;
  *iterator;
  ++iterator;
};

}  // namespace detail

template <class T> class Vector : detail::by_adl::Container<1> {
  static_assert(detail::checkElement<T>());

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using pointer = T*;
  using const_pointer = const T*;
  using iterator = T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;

  constexpr Vector() noexcept = default;
  explicit Vector(size_type count) { resize(count); }
  Vector(size_type count, const T& value) { assign(count, value); }
  Vector(std::initializer_list<T> values) { assign(values); }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): std::vector's signature
  template <detail::ElementIterator Iterator> Vector(Iterator first, Iterator last) { assign(first, last); }

  template <class Range>
    requires(!std::is_base_of_v<Vector, std::remove_cvref_t<Range>> &&
             std::is_convertible_v<const detail::ContiguousElement<Range>&, T>)
  explicit Vector(Range&& range) {
    // Through const where possible, so that reading another container does not count as changing it.
    if constexpr (requires { std::span(std::as_const(range)); }) {
      const std::span elements(std::as_const(range));
      assign(elements.data(), elements.data() + elements.size());
    } else {
      const std::span elements(range);
      assign(elements.data(), elements.data() + elements.size());
    }
  }

  Vector& operator=(std::initializer_list<T> values) {
    assign(values);
    return *this;
  }

  void assign(size_type count, const T& value) { storage_.assign(count, bytesOf(value)); }
  void assign(std::initializer_list<T> values) { assign(values.begin(), values.end()); }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): std::vector's signature
  template <detail::ElementIterator Iterator> void assign(Iterator first, Iterator last) {
    if constexpr (std::contiguous_iterator<Iterator> && std::is_same_v<std::iter_value_t<Iterator>, T>) {
      const auto count = static_cast<size_type>(last - first);
      std::byte* const target = storage_.overwrite(count);
      if (count != 0) std::memmove(target, bytesOf(*first), count * sizeof(T));
    } else {
      Vector values;
      if constexpr (std::sized_sentinel_for<Iterator, Iterator>) {
        values.reserve(static_cast<size_type>(last - first));
      }
      for (; first != last; ++first) values.push_back(static_cast<T>(*first));
      swap(values);
    }
  }

  [[nodiscard]] size_type size() const noexcept { return storage_.size_; }
  [[nodiscard]] bool empty() const noexcept { return storage_.size_ == 0; }

  [[nodiscard]] size_type max_size() const noexcept { return storage_.maxSize(); }

  [[nodiscard]] size_type capacity() const noexcept { return storage_.capacity(); }
  void reserve(size_type capacity) { storage_.reserve(capacity); }
  void shrink_to_fit() {
    if (capacity() > size()) Vector(*this).swap(*this);
  }
  void clear() noexcept { storage_.clear(); }

  void resize(size_type count) { resize(count, T()); }
  void resize(size_type count, const T& original) {
    // It may be an element, and so move. NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    const T value(original);
    if (count < size()) storage_.shrink(count);
    if (count > size()) storage_.grow(count, bytesOf(value));
  }

  void push_back(const T& original) {
    const T value(original);
    std::memcpy(storage_.append(1), bytesOf(value), sizeof(T));
  }

  template <class... Arguments> T& emplace_back(Arguments&&... arguments) {
    const T value(std::forward<Arguments>(arguments)...);
    push_back(value);
    return back();
  }
  void pop_back() {
    if (empty()) detail::raise(std::out_of_range("pop_back was called on an empty container"));
    storage_.shrink(size() - 1);
  }

  template <class... Arguments> iterator emplace(const_iterator place, Arguments&&... arguments) {
    const T value(std::forward<Arguments>(arguments)...);
    return insert(place, value);
  }
  iterator insert(const_iterator place, const T& value) { return insert(place, 1, value); }
  iterator insert(const_iterator place, size_type count, const T& original) {
    const T value(original);
    T* const gap = openGap(place, count);
    detail::fillBytes(reinterpret_cast<std::byte*>(gap), count, static_cast<const std::byte*>(bytesOf(value)),
                      sizeof(T));
    return gap;
  }
  iterator insert(const_iterator place, std::initializer_list<T> values) {
    return insert(place, values.begin(), values.end());
  }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): std::vector's signature
  template <detail::ElementIterator Iterator> iterator insert(const_iterator place, Iterator first,
                                                              Iterator last) {
    const Vector values(first, last);
    T* const gap = openGap(place, values.size());
    moveElements(gap, values.begin(), values.end());
    return gap;
  }

  iterator erase(const_iterator place) { return erase(place, place + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    const size_type index = indexOf(first);
    const size_type count = checkedEnd(indexOf(last) - index);
    moveElements(data() + index, last, cend());
    storage_.shrink(size() - count);
    return data() + index;
  }

  void fill(const T& value) { storage_.fill(bytesOf(value)); }

  void setDistribution(detail::Distribution distribution) { storage_.setDistribution(distribution); }

  // skelc lowers element access to device code, where the elements are already in place.
#ifdef __SKELC__
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(storage_.data_); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(storage_.data_); }
  [[nodiscard]] T get(size_type index) const { return (*this)[index]; }
  void set(size_type index, const T& value) {
    ::new (static_cast<void*>(__builtin_addressof((*this)[index]))) T(value);
  }
#else
  [[nodiscard]] T* data() { return reinterpret_cast<T*>(storage_.forWriting()); }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(storage_.forReading()); }
  [[nodiscard]] T get(size_type index) const {
    alignas(T) std::byte bytes[sizeof(T)];
    storage_.read(checked(index), 1, bytes);
    return *std::launder(reinterpret_cast<T*>(bytes));
  }
  void set(size_type index, const T& value) { storage_.write(checked(index), 1, bytesOf(value)); }
#endif

  T& operator[](size_type index) { return *detail::elementAt(data(), index, size()); }
  const T& operator[](size_type index) const { return *detail::elementAt(data(), index, size()); }
  T& at(size_type index) { return (*this)[checked(index)]; }
  const T& at(size_type index) const { return (*this)[checked(index)]; }  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] T& front() { return (*this)[0]; }
  [[nodiscard]] const T& front() const { return (*this)[0]; }
  [[nodiscard]] T& back() { return (*this)[size() - 1]; }
  [[nodiscard]] const T& back() const { return (*this)[size() - 1]; }

  [[nodiscard]] iterator begin() { return data(); }
  [[nodiscard]] const_iterator begin() const { return data(); }
  [[nodiscard]] const_iterator cbegin() const { return data(); }
  [[nodiscard]] iterator end() { return data() + size(); }
  [[nodiscard]] const_iterator end() const { return data() + size(); }
  [[nodiscard]] const_iterator cend() const { return data() + size(); }
  [[nodiscard]] reverse_iterator rbegin() { return reverse_iterator(end()); }
  [[nodiscard]] const_reverse_iterator rbegin() const { return crbegin(); }
  [[nodiscard]] const_reverse_iterator crbegin() const { return const_reverse_iterator(end()); }
  [[nodiscard]] reverse_iterator rend() { return reverse_iterator(begin()); }
  [[nodiscard]] const_reverse_iterator rend() const { return crend(); }
  [[nodiscard]] const_reverse_iterator crend() const { return const_reverse_iterator(begin()); }

  void swap(Vector& other) noexcept { storage_.swap(other.storage_); }
  friend void swap(Vector& left, Vector& right) noexcept { left.swap(right); }

  friend bool operator==(const Vector& left, const Vector& right) {
    if (left.size() != right.size()) return false;
    const T* other = right.data();
    for (const T& element : left) {
      if (!(element == *other++)) return false;
    }
    return true;
  }

 private:
  friend detail::ContainerLayout;
  friend detail::Storage& detail::storageOf<T>(const Vector&);

  /// Works where T overloads `&`.
  static const void* bytesOf(const T& value) { return &reinterpret_cast<const std::byte&>(value); }

  [[nodiscard]] size_type checked(size_type index) const {
    if (index >= size()) detail::failOutOfRange(index, size());
    return index;
  }

  [[nodiscard]] size_type checkedEnd(size_type index) const {
    return index == size() ? index : checked(index);
  }
  [[nodiscard]] size_type indexOf(const_iterator place) const {
    return checkedEnd(static_cast<size_type>(place - begin()));
  }

  static void moveElements(T* target, const T* first, const T* last) {
    if (first != last)
      std::memmove(static_cast<void*>(target), first, static_cast<size_type>(last - first) * sizeof(T));
  }

  /// Returns `count` new elements before `place`, for the caller to write.
  T* openGap(const_iterator place, size_type count) {
    const size_type index = indexOf(place);
    static_cast<void>(storage_.append(count));
    T* const gap = data() + index;
    moveElements(gap + count, gap, end() - count);
    return gap;
  }

  /// Mutable, as reading a const Vector may move its elements.
  mutable detail::Storage storage_{sizeof(T), alignof(T)};
};

template <detail::ElementIterator Iterator> Vector(Iterator, Iterator) -> Vector<std::iter_value_t<Iterator>>;
template <class Range> explicit Vector(Range&&) -> Vector<detail::ContiguousElement<Range>>;

namespace detail {

template <class T> Storage& storageOf(const Vector<T>& vector) { return vector.storage_; }

/// `count` unspecified elements that take no memory yet.
template <class T> Vector<T> uninitialized(std::size_t count) {
  Vector<T> vector;
  storageOf(vector).reset(count);
  return vector;
}

}  // namespace detail
}  // namespace skel
