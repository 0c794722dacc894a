// The variables that a forEach accumulates into. Each has a place, `Offset`, in the term of a reduction.
#pragma once

#include <skel/detail/lowered/accumulations.hpp>

namespace skel::detail::lowered {

template <Accumulation How, class T, std::size_t Offset> struct Summed {
  using Value = T;
  using Total = std::conditional_t<How == Accumulation::addDouble, double, T>;

  SKEL_INLINE static void reset(Ptr term) {
    store<Total>(term + Offset, bitCast<Total>(neutral<How, Total>()));
  }
  SKEL_INLINE static void addTo(Ptr term, Total value) {
    store<Total>(term + Offset, accumulated<How>(load<Total>(term + Offset), value));
  }
  SKEL_INLINE static void combine(Ptr term, Ptr other) { addTo(term, load<Total>(other + Offset)); }

  /// A variable that no call has reached is not written.
  static void deliver(std::byte* variable, const std::byte* term) {
    const auto total = load<Total, 1>(Ptr(term) + Offset);
    if (bitCast<Unsigned<sizeof(Total)>>(total) != neutral<How, Total>())
      store<T, 1>(Ptr(variable), T(accumulated<How, Total>(load<T, 1>(Ptr(variable)), total)));
  }
};

/// All calls that store to it store the same, so an `or` of their bits is that value.
template <class T, std::size_t Offset> struct Stored {
  using Value = T;
  using Bits = Unsigned<sizeof(T)>;
  using Kept = Summed<Accumulation::bitOr, Bits, Offset>;
  using Happened = Summed<Accumulation::bitOr, Bits, Offset + sizeof(T)>;

  SKEL_INLINE static void reset(Ptr term) { Kept::reset(term), Happened::reset(term); }
  SKEL_INLINE static void addTo(Ptr term, T value) {
    Kept::addTo(term, bitCast<Bits>(value)), Happened::addTo(term, 1);
  }
  SKEL_INLINE static void combine(Ptr term, Ptr other) {
    Kept::combine(term, other), Happened::combine(term, other);
  }

  static void deliver(std::byte* variable, const std::byte* term) {
    if (load<Bits, 1>(Ptr(term) + Offset + sizeof(T)) != 0)
      store<Bits, 1>(Ptr(variable), load<Bits, 1>(Ptr(term) + Offset));
  }
};

/// The base of such a forEach's Body.
template <class Term, class... Each> struct Sums {
  SKEL_INLINE static void reset(Term* term) {
    *term = {};
    (Each::reset(Ptr(term)), ...);
  }
  SKEL_INLINE static void combine(const Context& /*context*/, const Term* left, const Term* right,
                                  Term* result) {
    *result = *left;
    (Each::combine(Ptr(result), Ptr(right)), ...);
  }
};

}  // namespace skel::detail::lowered
