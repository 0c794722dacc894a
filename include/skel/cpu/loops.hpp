// The loops that the host kernels hand to the compiler's vectoriser.
#pragma once

#include <cstddef>

namespace skel::detail::cpu {

/// Wider vectors take more than one instruction to part their even and odd lanes.
inline constexpr std::size_t vectorBytes = 16;

constexpr std::size_t lesser(std::size_t a, std::size_t b) { return a < b ? a : b; }
constexpr std::size_t greater(std::size_t a, std::size_t b) { return a < b ? b : a; }

#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // nvcc does not know GCC's pragmas, but passes them on.
#endif

/// Calls `visit(i)` for each i in [begin, end). No call may read what another writes. The loop over a short
/// `visit` is unrolled once it is vectorised.
template <bool IsShort = false, class Visit>
[[gnu::always_inline]] inline void forEachIndependent(std::size_t begin, std::size_t end, Visit visit) {
  if constexpr (IsShort) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
    for (std::size_t i = begin; i < end; ++i) visit(i);
  } else {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (std::size_t i = begin; i < end; ++i) visit(i);
  }
}

/// The same for the lanes of one vector. Unrolled early, the loop would no longer be seen as one operation.
template <std::size_t Lanes, class Visit> [[gnu::always_inline]] inline void forEachLane(Visit visit) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 1
#endif
  for (std::size_t i = 0; i < Lanes; ++i) visit(i);
}

/// Like forEachIndependent, but compiles to much less code.
template <std::size_t Lanes, class Visit>
[[gnu::always_inline]] inline void forEachInVectors(std::size_t begin, std::size_t end, Visit visit) {
  for (; begin + Lanes <= end; begin += Lanes) forEachLane<Lanes>([&](std::size_t i) { visit(begin + i); });
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC unroll 1
#endif
  for (; begin < end; ++begin) visit(begin);
}

#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif

}  // namespace skel::detail::cpu
