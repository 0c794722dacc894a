// Lets a call that is not valid give one error, and no others from inside the library.
#pragma once

#include <type_traits>

namespace skel::detail {

/// Stands for a type that a mistake has left unknown. That has been reported, so checks fail on it in
/// silence.
struct Mistaken {
  template <class T> operator T() const;
};

template <class... T> inline constexpr bool anyIsMistaken =
    (std::is_same_v<std::remove_cvref_t<T>, Mistaken> || ...);

/// Is false, but only once a template is instantiated.
template <class...> inline constexpr bool never = false;

/// What a skeleton returns in a program that does not compile.
template <class T> [[noreturn]] T mistaken() { __builtin_trap(); }

}  // namespace skel::detail
