// For --check: tries an operator on the host, on samples of a call's terms, in both groupings.
#pragma once

#include <skel/error.hpp>

#include <cstring>
#include <type_traits>

namespace skel::detail {

template <class T> T magnitudeOf(T value) { return value < 0 ? -value : value; }

/// True where it cannot be told, as for a class with floating-point members or padding.
template <class T> bool mayBeEqual(const T& left, const T& right, const T& a, const T& b, const T& c) {
  if constexpr (std::is_floating_point_v<T>) {
    const T scale = magnitudeOf(left) + magnitudeOf(right) + magnitudeOf(a) + magnitudeOf(b) + magnitudeOf(c);
    return !(magnitudeOf(left - right) > scale / 10000);
  } else if constexpr (requires { left.imag(); }) {
    return mayBeEqual(abs(left), abs(left) + abs(left - right), abs(a), abs(b), abs(c));
  } else if constexpr (std::has_unique_object_representations_v<T> && std::equality_comparable<T>) {
    return left == right;
  } else if constexpr (std::has_unique_object_representations_v<T>) {
    return std::memcmp(__builtin_addressof(left), __builtin_addressof(right), sizeof(T)) == 0;
  } else {
    return true;
  }
}

/// The samples are neighbours in order, as the operator's operands always are. `isCutOff(i)` says that
/// element i is never joined to the one before it.
template <class Term, class Op, class IsCutOff>
void checkAssociative(Where where, std::size_t count, Term term, Op op, IsCutOff isCutOff) {
  constexpr std::size_t samples = 64;
  for (std::size_t first = 0; first + 2 < count; first += count / samples + 1) {
    while (first + 2 < count && (isCutOff(first + 1) || isCutOff(first + 2))) ++first;
    if (first + 2 == count) return;
    const auto a = term(first);
    const auto b = term(first + 1);
    const auto c = term(first + 2);
    if (mayBeEqual(op(op(a, b), c), op(a, op(b, c)), a, b, c)) continue;
    fail(where, "the operator is not associative: the grouping matters for the three elements from " +
                    std::to_string(first));
  }
}

}  // namespace skel::detail
