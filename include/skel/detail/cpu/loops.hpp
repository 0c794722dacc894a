// The loops that the host kernels hand to the compiler's vectoriser.
#pragma once

#include <cstddef>

namespace skel::detail::cpu {

/// With twice as many, a dot product gains a fifth on an EPYC. But g++ copies such vectors in halves, and the
/// loads that follow wait, so other reductions take four times as long.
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

/// Finds runs of elements that pass a test, where one run is often as long as the last.
class RunFinder {
 public:
  /// `holds(length)` must be true for a run's beginnings too. Returns the length of a run of at most `most`.
  template <class Holds> [[gnu::always_inline]] std::size_t next(std::size_t most, Holds holds) {
    std::size_t good = 0;
    std::size_t bad = lesser(most, followsRun_ ? 2 * guess_ : guess_) + 1;
    // One element is tried first, then the guess, and then the middle of what is left.
    for (std::size_t tried = 1; bad - good > 1; tried = tried == 1 ? bad - 1 : (good + bad) / 2)
      (holds(tried) ? good : bad) = tried;
    followsRun_ = good != 0;
    if (good != 0 && (good < most || good > guess_)) guess_ = good;
    return good;
  }

 private:
  std::size_t guess_ = 64;
  bool followsRun_ = false;
};

#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif

}  // namespace skel::detail::cpu
