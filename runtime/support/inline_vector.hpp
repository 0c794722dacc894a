// A vector whose first few elements lie in the object itself, so that a small call allocates nothing.
// Unlike std::vector's, its elements may move when it is moved.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace skel::detail {

template <class T, std::size_t InlineCount> class InlineVector {
  static_assert(std::is_nothrow_move_constructible_v<T>);

 public:
  InlineVector() noexcept : data_(inlineData()) {}
  InlineVector(const InlineVector& other) : InlineVector() {
    for (const T& element : other) push_back(element);
  }
  InlineVector(InlineVector&& other) noexcept : InlineVector() { take(other); }
  InlineVector& operator=(InlineVector other) noexcept {
    destroy();
    take(other);
    return *this;
  }
  ~InlineVector() { destroy(); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

  /// The arguments must not refer to elements.
  template <class... Arguments> void emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) grow(2 * capacity_);
    std::construct_at(end(), std::forward<Arguments>(arguments)...);
    ++size_;
  }
  void push_back(T element) { emplace_back(std::move(element)); }

  /// Adds default elements until there are at least `size`.
  void extendTo(std::size_t size) {
    if (size > capacity_) grow(size);
    while (size_ < size) emplace_back();
  }

  T* insert(T* position, T element) {
    const std::ptrdiff_t index = position - data_;
    push_back(std::move(element));
    std::rotate(data_ + index, end() - 1, end());
    return data_ + index;
  }

  void clear() { erase(begin(), end()); }

  void erase(T* first, T* last) {
    if (first == last) return;
    T* const newEnd = std::ranges::move(last, end(), first).out;
    std::destroy(newEnd, end());
    size_ = newEnd - data_;
  }

 private:
  T* inlineData() { return reinterpret_cast<T*>(inline_); }
  [[nodiscard]] bool isOnHeap() const { return capacity_ != InlineCount; }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* const larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), larger);
    destroy();
    data_ = larger;
    capacity_ = capacity;
  }

  /// Leaves the members to be overwritten.
  void destroy() noexcept {
    std::destroy(begin(), end());
    if (isOnHeap()) std::allocator<T>().deallocate(data_, capacity_);
  }

  /// Overwrites the members, and leaves `other` empty.
  void take(InlineVector& other) noexcept {
    if (other.isOnHeap()) {
      data_ = std::exchange(other.data_, other.inlineData());
    } else {
      data_ = inlineData();
      std::uninitialized_move(other.begin(), other.end(), data_);
      std::destroy(other.begin(), other.end());
    }
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, InlineCount);
  }

  T* data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = InlineCount;
  alignas(T) std::byte inline_[InlineCount * sizeof(T)];
};

}  // namespace skel::detail
