// Values and memory in lowered code. Everything goes through memcpy, as bytes have no type there.
#pragma once

#include <skel/detail/body.hpp>

#ifdef __CUDA_ARCH__
#define SKEL_MEMCPY ::memcpy
#else
#define SKEL_MEMCPY __builtin_memcpy
#endif

namespace skel::detail::lowered {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = unsigned long;
__extension__ using u128 = unsigned __int128;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = long;
__extension__ using i128 = __int128;
using Ptr = u8*;

/// Several values that are passed or returned as one.
template <class First, class... Rest> struct Record {
  First first;
  Record<Rest...> rest;
};
template <class First> struct Record<First> {
  First first;
};

template <class First, class... Rest> SKEL_INLINE Record<First, Rest...> record(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return {first};
  } else {
    return {first, lowered::record(rest...)};
  }
}

template <int Member, class Whole, class Part> SKEL_INLINE Whole with(Whole whole, Part part) {
  if constexpr (Member == 0) {
    whole.first = part;
  } else {
    whole.rest = lowered::with<Member - 1>(whole.rest, part);
  }
  return whole;
}

template <class To, class From> SKEL_INLINE To bitCast(From from) {
  To to{};
  SKEL_MEMCPY(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
  return to;
}

template <std::size_t Align> SKEL_INLINE void* aligned(Ptr address) {
  return __builtin_assume_aligned(address, Align);
}

template <class T, std::size_t Align = sizeof(T)> SKEL_INLINE T load(Ptr address) {
  T value;
  SKEL_MEMCPY(static_cast<void*>(&value), aligned<Align>(address), sizeof value);
  return value;
}

template <class T, std::size_t Align = sizeof(T)> SKEL_INLINE void store(Ptr address,
                                                                         std::type_identity_t<T> value) {
  SKEL_MEMCPY(aligned<Align>(address), static_cast<void*>(&value), sizeof value);
}

/// For an integer whose size is not a power of two.
template <class T, std::size_t Size> SKEL_INLINE T loadPart(Ptr address) {
  T value = 0;
  for (std::size_t k = 0; k < Size; ++k) value |= T{address[k]} << 8 * k;
  return value;
}

template <class T, std::size_t Size> SKEL_INLINE void storePart(Ptr address, std::type_identity_t<T> value) {
  for (std::size_t k = 0; k < Size; ++k) address[k] = static_cast<u8>(value >> 8 * k);
}

template <std::size_t Align> SKEL_INLINE void copyBytes(Ptr to, Ptr from, u64 size) {
  SKEL_MEMCPY(aligned<Align>(to), aligned<Align>(from), size);
}

template <std::size_t Align> SKEL_INLINE void setBytes(Ptr to, u8 value, u64 size) {
#ifdef __CUDA_ARCH__
  ::memset(aligned<Align>(to), value, size);
#else
  __builtin_memset(aligned<Align>(to), value, size);
#endif
}

template <std::size_t Align> SKEL_INLINE void moveBytes(Ptr to, Ptr from, u64 size) {
#ifdef __CUDA_ARCH__
  // CUDA has no memmove.
  using Word = std::conditional_t<Align >= sizeof(u32), u32, u8>;
  if constexpr (sizeof(Word) > 1) {
    if (size % sizeof(Word) != 0) return moveBytes<1>(to, from, size);
  }
  if (u64(to) < u64(from)) {
    for (u64 k = 0; k < size; k += sizeof(Word)) store<Word>(to + k, load<Word>(from + k));
  } else {
    for (u64 k = size; k != 0; k -= sizeof(Word))
      store<Word>(to + k - sizeof(Word), load<Word>(from + k - sizeof(Word)));
  }
#else
  __builtin_memmove(to, from, size);
#endif
}

}  // namespace skel::detail::lowered
