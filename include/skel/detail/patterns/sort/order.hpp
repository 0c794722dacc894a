// The order of a sort's keys, for the plain build and for every kernel.
#pragma once

#include <skel/detail/contract/sorting.hpp>

namespace skel::detail {

template <std::size_t Size> using UnsignedOf =
    std::conditional_t<Size == 1, std::uint8_t,
                       std::conditional_t<Size == 2, std::uint16_t,
                                          std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>>>;

/// An unsigned integer that is ordered as the numbers are. The two zeros are equal, and a NaN lies beyond the
/// infinity of its sign.
template <class T> SKEL_INLINE UnsignedOf<sizeof(T)> orderedBits(T number) {
  using Bits = UnsignedOf<sizeof(T)>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = __builtin_bit_cast(Bits, number);
    return bits > sign ? ~bits : bits | sign;
  } else {
    return static_cast<Bits>(static_cast<Bits>(number) ^ (std::is_signed_v<T> ? sign : Bits{0}));
  }
}

/// The same, turned round for a descending sort.
template <class T> SKEL_INLINE UnsignedOf<sizeof(T)> orderedBits(T number, bool isDescending) {
  using Bits = UnsignedOf<sizeof(T)>;
  return static_cast<Bits>(detail::orderedBits(number) ^ (Bits{0} - isDescending));
}

/// Stands for the values of a sort that has none.
struct NoValue {};
template <class Value> inline constexpr std::size_t valueBytes =
    std::is_same_v<Value, NoValue> ? 0 : sizeof(Value);

template <class Operands> struct SortedTypes;
template <class K> struct SortedTypes<TypeList<Read<K>>> {
  using Key = K;
  using Value = NoValue;
};
template <class K, class V> struct SortedTypes<TypeList<Read<K>, Read<V>>> {
  using Key = K;
  using Value = V;
};

template <class Body> inline constexpr bool sortsNumbers = requires { Body::Pattern::isSigned; };

/// A Body's integers are all unsigned, so its pattern says whether the user's keys are.
template <class Body> auto keyOfBody() {
  using Stored = typename SortedTypes<typename Body::Operands>::Key;
  if constexpr (requires { requires Body::Pattern::isSigned; }) {
    return std::make_signed<Stored>{};
  } else {
    return std::type_identity<Stored>{};
  }
}
template <class Body> using SortKey = typename decltype(detail::keyOfBody<Body>())::type;
template <class Body> using SortValue = typename SortedTypes<typename Body::Operands>::Value;

/// Whether one key of a Body's comes before another.
template <class Body> struct OrderOfKeys {
  SKEL_INLINE bool operator()(const SortKey<Body>& a, const SortKey<Body>& b) const {
    if constexpr (sortsNumbers<Body>) {
      return detail::orderedBits(a, isDescending) < detail::orderedBits(b, isDescending);
    } else {
      std::uint8_t isLess = 0;
      Body::less(context, &a, &b, &isLess);
      return isLess != 0;
    }
  }

  Context context;
  bool isDescending;
};

/// The first position up to `length` at which `isBefore` does not hold. It asks only about positions below.
template <class Position, class IsBefore> SKEL_INLINE Position firstNotBefore(Position first, Position length,
                                                                              IsBefore isBefore) {
  while (first < length) {
    const Position middle = first + (length - first) / 2;
    if (isBefore(middle)) {
      first = middle + 1;
    } else {
      length = middle;
    }
  }
  return first;
}

/// Does the work of the step `rank` for one pivot.
template <class Key, class Less> SKEL_INLINE void rankPivot(const SortStep& sort, std::uint64_t k,
                                                            Less less) {
  const Key& pivot = reinterpret_cast<const Key*>(sort.pivots)[k];
  const bool isEarlier = k < sort.earlierPivots;
  sort.positions[k] = detail::firstNotBefore<std::uint64_t>(0, sort.length, [&](std::uint64_t i) {
    const Key& key = reinterpret_cast<const Key*>(sort.from.keys)[i];
    return less(isEarlier ? key : pivot, isEarlier ? pivot : key) == isEarlier;
  });
}

}  // namespace skel::detail
