// Sizes, and copies of a fixed size in the widest accesses that an alignment allows.
#pragma once

#include <skel/cuda/intrinsics.cuh>
#include <skel/detail/body.hpp>

namespace skel::detail::gpu {

inline constexpr unsigned warpLanes = 32;
inline constexpr std::size_t widestAccess = 16;

/// Larger values live in memory: they are copied by loops, and no code is unrolled around them.
inline constexpr std::size_t registerBytes = 128;

template <class T> SKEL_ANYWHERE constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> SKEL_ANYWHERE constexpr T greater(T a, T b) { return a < b ? b : a; }

template <class T, std::size_t Count> SKEL_ANYWHERE constexpr T greatest(const T (&values)[Count]) {
  T most = values[0];
  for (const T value : values) most = greater(most, value);
  return most;
}

SKEL_ANYWHERE constexpr std::uint64_t divideUp(std::uint64_t count, std::uint64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

/// The widest access that divides `bytes`.
SKEL_ANYWHERE constexpr std::size_t accessWidth(std::size_t bytes) {
  return lesser(bytes & (~bytes + 1), widestAccess);
}

inline bool isAligned(const void* address, std::size_t width) {
  return reinterpret_cast<std::uintptr_t>(address) % width == 0;
}

/// What one access moves. Kernels read and write every type through these.
template <std::size_t Width> struct __attribute__((may_alias)) Unit {
  Bytes<Width, Width> bits;
};

/// Both addresses must be aligned to `Width`.
template <std::size_t Size, std::size_t Width> SKEL_DEVICE void copyBytes(void* to, const void* from) {
  constexpr unsigned units = Size / Width;
  SKEL_UNROLL(Size <= 2 * registerBytes ? units : 4)
  for (unsigned u = 0; u < units; ++u)
    static_cast<Unit<Width>*>(to)[u] = static_cast<const Unit<Width>*>(from)[u];
}

/// Copies a T between addresses that are aligned for it.
template <class T> SKEL_DEVICE void copyValue(T* to, const T* from) {
  copyBytes<sizeof(T), accessWidth(alignof(T))>(to, from);
}

/// `Count` neighbouring values of one thread. If `Wide`, they move in accesses of `width` bytes, to which
/// addresses must then be aligned.
template <class T, unsigned Count, bool Wide> struct Packet {
  static constexpr std::size_t width = accessWidth(Wide ? Count * sizeof(T) : alignof(T));

  SKEL_DEVICE void load(const void* from) { copyBytes<Count * sizeof(T), width>(values, from); }
  SKEL_DEVICE void store(void* to) const { copyBytes<Count * sizeof(T), width>(to, values); }

  alignas(greater(width, alignof(T))) T values[Count];
};

}  // namespace skel::detail::gpu
