// Subscripts of containers. For skelc, each one also says which element it is after, so that a function that
// keeps to its own index can be told from one that does not.
#pragma once

#include <cstddef>

#ifdef __SKELC__
// Each stands for its first argument. skelc removes them.
extern "C" [[gnu::const]] void* skelElement(const void* element, std::size_t index) noexcept;
extern "C" [[gnu::const]] void* skelRow(const void* row, std::size_t index, std::size_t length,
                                        std::size_t elementSize) noexcept;
// The outermost subscript comes first, and SIZE_MAX stands for an axis that the container lacks.
extern "C" [[gnu::const]] void* skelCell(const void* element, std::size_t first, std::size_t second,
                                         std::size_t third = ~0UL, std::size_t fourth = ~0UL) noexcept;
extern "C" [[noreturn]] void skelFailCheck(const char* what) noexcept;
#define SKEL_SUBSCRIPT(marker, address, ...) static_cast<T*>(marker(address, __VA_ARGS__))
#else
#define SKEL_SUBSCRIPT(marker, address, ...) (address)
#endif

#if defined(__SKELC__) && defined(SKEL_CHECKED)
#define SKEL_CHECK(condition, what) ((condition) ? void() : skelFailCheck(what))
#else
#define SKEL_CHECK(condition, what) static_cast<void>(sizeof(condition))
#endif

namespace skel::detail {

template <class T> T* elementAt(T* data, std::size_t index, std::size_t size) {
  SKEL_CHECK(index < size, "a subscript is out of bounds");
  return SKEL_SUBSCRIPT(skelElement, data + index, index);
}

template <class T> T* rowAt(T* data, std::size_t row, std::size_t rows, std::size_t cols) {
  SKEL_CHECK(row < rows, "a row is out of bounds");
  return SKEL_SUBSCRIPT(skelRow, data + row * cols, row, cols, sizeof(T));
}

template <class T, class... Subscripts> T* markedCell(T* element, [[maybe_unused]] Subscripts... subscripts) {
  return SKEL_SUBSCRIPT(skelCell, element, subscripts...);
}

template <class T> T* cellAt(T* data, std::size_t row, std::size_t col, std::size_t rows, std::size_t cols) {
  SKEL_CHECK(row < rows && col < cols, "a subscript is out of bounds");
  return markedCell(data + (row * cols + col), row, col);
}

}  // namespace skel::detail
