// The vocabulary of the functions that skelc writes. All of it means the same on the host and on a GPU.
#pragma once

#include <skel/detail/givens.hpp>
#include <skel/detail/lowered_accumulations.hpp>
#include <skel/detail/lowered_integers.hpp>
#include <skel/detail/lowered_memory.hpp>
#include <skel/detail/lowered_reals.hpp>

#ifdef __CUDA_ARCH__
#define SKEL_PRINTF ::printf
#else
#define SKEL_PRINTF __builtin_printf
#endif

// A constant has a copy in each kind of memory. Its initialiser may name others, and finds those of its kind.
#ifdef __CUDACC__
#define SKEL_TABLE(align, ...)           \
  namespace onHost {                     \
  alignas(align) __VA_ARGS__;            \
  }                                      \
  namespace onGpu {                      \
  alignas(align) __device__ __VA_ARGS__; \
  }
#else
#define SKEL_TABLE(align, ...) \
  namespace onHost {           \
  alignas(align) __VA_ARGS__;  \
  }
#endif

namespace skel::detail {
namespace {  // NOLINT(cert-dcl59-cpp, misc-anonymous-namespace-in-header)
namespace onHost {}
namespace onGpu {}
#ifdef __CUDA_ARCH__
namespace tables = onGpu;
#else
namespace tables = onHost;  // NOLINT(misc-unused-alias-decls)
#endif
}  // namespace

namespace lowered {

SKEL_INLINE bool hasFailed(const Context& context) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile u32*>(context.failure) != 0;
#else
  return __atomic_load_n(context.failure, __ATOMIC_ACQUIRE) != 0;
#endif
}

SKEL_INLINE Ptr givenOf(const Context& context) {
  return Ptr(context.given != nullptr ? context.given : context.image);
}

/// For one stage of a fused Body.
SKEL_INLINE Context stageOf(const Context& context, u64 imageOffset) {
  return {context.image + imageOffset, context.failure, nullptr, context.isCached};
}

/// Fills the window of a one-dimensional stencil with `produce(position, whether it is on the far side,
/// result)`, and makes `stencil` say so.
template <Edge How, class T, std::size_t Size, class Produce>
SKEL_INLINE void gatherWindow(Stencil<T>& stencil, u64 index, T (&window)[Size], Produce produce) {
  constexpr i64 radius = Size / 2;
  const bool isInside = i64(index) >= radius && i64(index) + radius < stencil.cols;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (i64 k = 0; k < i64{Size}; ++k) {
    const i64 wanted = i64(index) + k - radius;
    const i64 position = isInside ? wanted : onGrid(wanted, stencil.cols, How);
    if (How == Edge::pad && position < 0) {
      window[k] = load<T, alignof(T)>(Ptr(stencil.padding));
    } else {
      produce(u64(position), How == Edge::wrap && position != wanted, window + k);
    }
  }
  stencil.gathered = window + radius;
  stencil.row = 0;
  stencil.col = index;
}

/// An element of a container whose two pointers, as a Stencil has them, are at `pointers`.
template <class T> SKEL_INLINE const T* gatheredAt(const std::byte* pointers, u64 position, bool isFar) {
  return reinterpret_cast<const T*>(isFar ? load<Ptr>(Ptr(pointers) + sizeof(Ptr))
                                          : load<Ptr>(Ptr(pointers))) +
         position;
}

/// The state of one element's run.
struct Frame {
  Ptr image;
  u32* failure;
  /// Callers return as soon as they see it.
  bool failed = false;
  bool isCached;
  bool isAlone;
  const Cell* cell;
  /// Under --check, tells this run's stores from those of others; zero until its first.
  u32 claimant = 0;

  SKEL_INLINE Frame(const Context& context, u64 imageOffset)
      : image(reinterpret_cast<Ptr>(const_cast<std::byte*>(context.image)) + imageOffset),
        failure(context.failure),
        isCached(context.isCached),
        isAlone(context.isAlone),
        cell(context.cell) {}

  [[nodiscard]] SKEL_INLINE u64 rowOf(u64 index, u64 cols) const {
    return cell != nullptr ? cell->row : index / cols;
  }
  [[nodiscard]] SKEL_INLINE u64 colOf(u64 index, u64 cols) const {
    return cell != nullptr ? cell->col : index % cols;
  }

  /// Where to accumulate instead of `address`, which is in the container that `base` points to.
  [[nodiscard]] SKEL_INLINE Ptr cached(Ptr address, Ptr base, u32 cacheOffset) const {
    return isCached ? blockMemory() + cacheOffset + u32(address - base) : address;
  }

  /// For --check: notes the bytes of a store in their shadow words, which follow a count of the runs that
  /// have stored. False if another run has stored other values there.
  SKEL_INLINE bool claim(Ptr shadow, u64 offset, Ptr bytes, u64 size) {
    u32* const words = reinterpret_cast<u32*>(shadow);
#ifdef __CUDA_ARCH__
    if (claimant == 0) claimant = atomicAdd(words, 1U) << 9U | 256U;
#else
    if (claimant == 0) claimant = __atomic_fetch_add(words, 1U, __ATOMIC_RELAXED) << 9U | 256U;
#endif
    bool isAlone = true;
    for (u64 k = 0; k < size; ++k) {
#ifdef __CUDA_ARCH__
      const u32 before = atomicExch(words + 1 + offset + k, claimant | bytes[k]);
#else
      const u32 before = __atomic_exchange_n(words + 1 + offset + k, claimant | bytes[k], __ATOMIC_RELAXED);
#endif
      isAlone = isAlone && (before == 0 || u8(before) == bytes[k] || (before & ~255U) == claimant);
    }
    return isAlone;
  }

  /// The first failure of a call is the one that is reported.
  SKEL_INLINE void fail(u32 code) {
    failed = true;
#ifdef __CUDA_ARCH__
    atomicCAS(failure, 0U, code);
    __threadfence();
#else
    u32 none = 0;
    __atomic_compare_exchange_n(failure, &none, code, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
#endif
  }

  /// Whether a recursive function with this many bytes of arrays must not go deeper. A GPU does not notice
  /// when a thread's stack overflows into its neighbour's.
  [[nodiscard]] SKEL_INLINE bool lacksStack([[maybe_unused]] i64 localBytes) const {
#ifdef __CUDA_ARCH__
    constexpr i64 margin = 1024;
    const volatile u8 here = 0;
    return i64(this) - i64(&here) + 2 * localBytes + margin > i64{recursionStackBytes};
#else
    return false;
#endif
  }
};

}  // namespace lowered
}  // namespace skel::detail
