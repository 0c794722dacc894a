// Builds a host kernel for several sets of instructions, where the user's flags name no processor.
#pragma once

#include <skel/detail/contract/step.hpp>

#if defined(__x86_64__) && !defined(__AVX__) && defined(__OPTIMIZE__)
#define SKEL_CHOOSES_VECTORS
#endif

namespace skel::detail::cpu {

template <class Body, HostVectors Set> struct BuiltFor : Body {
  static constexpr HostVectors vectors = Set;
};

/// HostVectors::baseline stands for whatever the user's flags allow.
template <class Body> inline constexpr HostVectors vectorsOf = HostVectors::baseline;
template <class Body, HostVectors Set> inline constexpr HostVectors vectorsOf<BuiltFor<Body, Set>> = Set;

/// Whether there is a build for newer processors, so that this one should rather be short than quick.
#ifdef SKEL_CHOOSES_VECTORS
template <class Body> inline constexpr bool isFallback =
    requires { requires Body::vectors == HostVectors::baseline; };
#else
template <class Body> inline constexpr bool isFallback = false;
#endif

#if defined(__FMA__) || defined(__FP_FAST_FMA)
inline constexpr bool flagsAllowFma = true;
#else
inline constexpr bool flagsAllowFma = false;
#endif

template <class Body> [[gnu::always_inline]] inline Context contextOf(const Step& step) {
  return {.argBlock = step.argBlock,
          .failure = step.failure,
          .isAlone = step.isAlone,
          .hasFma = flagsAllowFma || vectorsOf<Body> != HostVectors::baseline,
          .hasWidestVectors = vectorsOf<Body> == HostVectors::avx512};
}

template <HostVectors Set> struct Compiled {
  template <class Work> [[gnu::noinline, gnu::flatten]] static auto run(Work work) { return work(); }
};

#ifdef SKEL_CHOOSES_VECTORS
template <> struct Compiled<HostVectors::avx2> {
  template <class Work> [[gnu::noinline, gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] static auto run(
      Work work) {
    return work();
  }
};
template <> struct Compiled<HostVectors::avx512> {
  template <class Work>
  [[gnu::noinline, gnu::flatten,
    gnu::target("avx2,fma,bmi,bmi2,avx512f,avx512vl,avx512bw,avx512dq")]] static auto
  run(Work work) {
    return work();
  }
};
#endif

/// Runs `work` as a function of its own, with all that it calls inlined and compiled for the Body's
/// instructions. g++ may give up on a function that an always_inline one calls, unless that is always_inline
/// too.
template <class Body, class Work> [[gnu::always_inline]] inline auto compiledFor(Work work) {
  return Compiled<vectorsOf<Body>>::run(work);
}

}  // namespace skel::detail::cpu
