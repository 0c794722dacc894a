// What a container asks of its element type, and how it refuses an index.
#pragma once

#include <skel/error.hpp>

#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace skel::detail {

/// Sees into arrays, pairs and tuples. C++ cannot see into other classes.
template <class T> constexpr bool holdsPointer() {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    if constexpr (requires { typename T::value_type; }) {
      return holdsPointer<typename T::value_type>();
    } else {
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return (holdsPointer<std::tuple_element_t<I, T>>() || ...);
      }(std::make_index_sequence<std::tuple_size_v<T>>{});
    }
  } else {
    return std::is_pointer_v<std::remove_all_extents_t<T>> || std::is_reference_v<T> ||
           std::is_member_function_pointer_v<T>;
  }
}

/// skelc finds each instance of this, and checks that the constructor does no more than copy the bytes.
template <class T> void copyElement(void* target, const T& source) { ::new (target) T(source); }

/// True, or a compile error that names the rule that T breaks.
template <class T> constexpr bool checkElement() {
  static_assert(std::is_object_v<T> && !std::is_const_v<T> && !std::is_volatile_v<T> && !std::is_array_v<T>,
                "a container's element cannot be const, volatile, a reference or a C array (use std::array)");
  static_assert(std::is_array_v<T> || std::is_copy_constructible_v<T>,
                "a container's element must be copy-constructible: it moves between devices as bytes");
  static_assert(std::is_trivially_destructible_v<T>, "a container's element must be trivially destructible");
  static_assert(
      !holdsPointer<T>(),
      "a container's element cannot hold a pointer, which means nothing on a device; store an index");
#ifdef __SKELC__
  if constexpr (std::is_class_v<T> && std::is_copy_constructible_v<T> &&
                !std::is_trivially_copy_constructible_v<T>)
    static_cast<void>(&copyElement<T>);
#endif
  return true;
}

[[noreturn]] inline void failOutOfRange(std::size_t index, std::size_t size) {
  detail::raise(std::out_of_range("index " + std::to_string(index) + " is out of range for a container of " +
                                  std::to_string(size) + " elements"));
}

}  // namespace skel::detail
