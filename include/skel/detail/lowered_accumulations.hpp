// Accumulation into a captured container: atomically within a device, and by merging between devices.
#pragma once

#include <skel/detail/lowered_integers.hpp>
#include <skel/detail/lowered_memory.hpp>

namespace skel::detail::lowered {

enum class Accumulation : std::uint8_t { add, bitAnd, bitOr, bitXor, min, max, signedMin, signedMax };

template <std::size_t Size>
using Unsigned =
    std::conditional_t<Size == 1, u8,
                       std::conditional_t<Size == 2, u16, std::conditional_t<Size == 4, u32, u64>>>;

template <Accumulation How, class T> SKEL_INLINE T accumulated(T total, T value) {
  if constexpr (How == Accumulation::add) return T(total + value);
  if constexpr (How == Accumulation::bitAnd) return T(total & value);
  if constexpr (How == Accumulation::bitOr) return T(total | value);
  if constexpr (How == Accumulation::bitXor) return T(total ^ value);
  if constexpr (How == Accumulation::min) return value < total ? value : total;
  if constexpr (How == Accumulation::max) return total < value ? value : total;
  if constexpr (How == Accumulation::signedMin) return Signed<T>(value) < Signed<T>(total) ? value : total;
  if constexpr (How == Accumulation::signedMax) return Signed<T>(total) < Signed<T>(value) ? value : total;
}

/// The bits of the value that changes no total.
template <Accumulation How, class T> SKEL_INLINE Unsigned<sizeof(T)> neutral() {
  using Bits = Unsigned<sizeof(T)>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    constexpr Bits infinity = sign - (Bits{1} << (sizeof(T) == sizeof(float) ? 23 : 52));
    return How == Accumulation::add ? sign : How == Accumulation::min ? infinity : infinity | sign;
  } else if constexpr (How == Accumulation::signedMin || How == Accumulation::signedMax) {
    return How == Accumulation::signedMin ? Bits(sign - 1) : sign;
  } else {
    return How == Accumulation::bitAnd || How == Accumulation::min ? Bits(~Bits{0}) : Bits{0};
  }
}

#ifdef __CUDA_ARCH__
/// For what the hardware has no instruction for. A small value is replaced within its word.
template <Accumulation How, class T> __device__ void accumulateBySwapping(Ptr address, T value) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  const u64 inside = u64(address) % sizeof(Word);
  Word* const word = reinterpret_cast<Word*>(address - inside);
  for (Word seen = *static_cast<volatile Word*>(word);;) {
    const auto before = Unsigned<sizeof(T)>(seen >> 8 * inside);
    const auto after = bitCast<Unsigned<sizeof(T)>>(accumulated<How>(bitCast<T>(before), value));
    if (after == before) return;
    const Word found = atomicCAS(word, seen, seen ^ Word(before ^ after) << 8 * inside);
    if (found == seen) return;
    seen = found;
  }
}

/// The GPU adds to one address a lane at a time, so each run of lanes with the same address, as a sorted list
/// of edges gives, adds up its values first.
template <class T> __device__ __forceinline__ void addInRuns(T* address, T value) {
  constexpr unsigned warp = ~0U;
  if (__activemask() == warp) {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const bool follows = __shfl_up_sync(warp, u64(address), 1) == u64(address) && lane != 0;
    // Has the bit of each lane that starts `reach` followers in a row.
    unsigned runs = __ballot_sync(warp, follows);
    for (unsigned reach = 1; runs != 0; runs &= runs >> reach, reach *= 2) {
      const T further = __shfl_down_sync(warp, value, reach);
      if ((runs >> lane & 2) != 0) value += further;
    }
    if (follows) return;
  }
  atomicAdd(address, value);
}

template <Accumulation How, class T> SKEL_INLINE void accumulate(Ptr address, std::type_identity_t<T> value,
                                                                 bool /*isAlone*/) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  Word* const word = reinterpret_cast<Word*>(address);
  if constexpr (std::is_floating_point_v<T> && How == Accumulation::add) {
    addInRuns(reinterpret_cast<T*>(address), value);
  } else if constexpr (std::is_floating_point_v<T> || sizeof(T) < sizeof(u32)) {
    accumulateBySwapping<How>(address, value);
  } else {
    auto* const number = reinterpret_cast<std::make_signed_t<Word>*>(address);
    if constexpr (How == Accumulation::add) atomicAdd(word, Word(value));
    if constexpr (How == Accumulation::bitAnd) atomicAnd(word, Word(value));
    if constexpr (How == Accumulation::bitOr) atomicOr(word, Word(value));
    if constexpr (How == Accumulation::bitXor) atomicXor(word, Word(value));
    if constexpr (How == Accumulation::min) atomicMin(word, Word(value));
    if constexpr (How == Accumulation::max) atomicMax(word, Word(value));
    if constexpr (How == Accumulation::signedMin) atomicMin(number, std::make_signed_t<Word>(value));
    if constexpr (How == Accumulation::signedMax) atomicMax(number, std::make_signed_t<Word>(value));
  }
}
#else
template <Accumulation How, class T> SKEL_INLINE void accumulate(Ptr address, std::type_identity_t<T> value,
                                                                 bool isAlone) {
  using Bits = Unsigned<sizeof(T)>;
  auto* const word = reinterpret_cast<Bits*>(address);
  for (Bits before = __atomic_load_n(word, __ATOMIC_RELAXED);;) {
    const Bits after = bitCast<Bits>(accumulated<How>(bitCast<T>(before), value));
    // Still atomic, since the loop around it is declared free of dependences.
    if (isAlone) return __atomic_store_n(word, after, __ATOMIC_RELAXED);
    if (after == before ||
        __atomic_compare_exchange_n(word, &before, after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return;
  }
}
#endif

/// The Ts at `Offset`, and at every `Stride` bytes from there, that start before `End` of an element.
template <Accumulation How, class T, std::size_t Offset, std::size_t Stride, std::size_t End> struct Field {
  using Bits = Unsigned<sizeof(T)>;

  SKEL_INLINE static void reset(Ptr element, std::size_t size) {
    for (std::size_t at = Offset; at < End && at + sizeof(T) <= size; at += Stride)
      store<Bits>(element + at, neutral<How, T>());
  }

  SKEL_INLINE static void flush(Ptr to, Ptr from, std::size_t size) {
    for (std::size_t at = Offset; at < End && at + sizeof(T) <= size; at += Stride) {
      if (load<Bits>(from + at) != neutral<How, T>()) accumulate<How, T>(to + at, load<T>(from + at), false);
    }
  }

  /// Leaves the field of `theirs` equal to the original's, as if it had not been stored to.
  SKEL_INLINE static void combine(Ptr ours, Ptr theirs, Ptr original, std::size_t size) {
    for (std::size_t at = Offset; at < End && at + sizeof(T) <= size; at += Stride) {
      if (load<Bits>(theirs + at) != neutral<How, T>())
        store<T>(ours + at, accumulated<How>(load<T>(ours + at), load<T>(theirs + at)));
      store<Bits>(theirs + at, load<Bits>(original + at));
    }
  }
};

/// A GPU block's shared memory.
SKEL_INLINE Ptr blockMemory() {
#ifdef __CUDA_ARCH__
  extern __shared__ uint4 skelBlockMemory[];
  return Ptr(skelBlockMemory);
#elif defined(SKEL_BLOCK_MEMORY)
  return Ptr(SKEL_BLOCK_MEMORY);
#else
  return nullptr;
#endif
}

/// A block's own copy of a container that it accumulates into. The image has the container's ends at the
/// slots.
template <std::size_t Offset, std::size_t Capacity, std::size_t BeginSlot, std::size_t EndSlot,
          std::size_t ElementSize, class... Fields>
struct Cache {
  static constexpr std::uint64_t offset = Offset;
  static constexpr std::uint64_t capacity = Capacity;

  SKEL_INLINE static std::uint64_t bytes(const std::byte* image) {
    return load<u64>(Ptr(image) + EndSlot) - load<u64>(Ptr(image) + BeginSlot);
  }

  SKEL_INLINE static void reset(const std::byte* image, u32 thread, u32 threads) {
    for (u64 at = thread * ElementSize; at < bytes(image); at += threads * ElementSize)
      (Fields::reset(blockMemory() + Offset + at, ElementSize), ...);
  }

  SKEL_INLINE static void flush(const std::byte* image, u32 thread, u32 threads) {
    for (u64 at = thread * ElementSize; at < bytes(image); at += threads * ElementSize) {
      (Fields::flush(load<Ptr>(Ptr(image) + BeginSlot) + at, blockMemory() + Offset + at, ElementSize), ...);
    }
  }
};

/// The Body of a Binding's `merge`.
template <class Element, class... Fields> struct Merge {
  using Operands = TypeList<Update<Element>, Read<Element>, Read<Element>>;
  using Accumulator = void;
  static constexpr Traits traits{.imageSize = sizeof(MergeStep), .heavyElement = sizeof(Element) > 32};

  SKEL_INLINE static void element(const Context& context, Element* ours, const Element* theirs,
                                  const Element* original) {
    if (load<MergeStep>(Ptr(context.image)) == MergeStep::reset)
      return (Fields::reset(Ptr(ours), sizeof(Element)), ...);
    Element stored = *theirs;
    (Fields::combine(Ptr(ours), Ptr(&stored), Ptr(original), sizeof(Element)), ...);
    for (std::size_t k = 0; k < sizeof(Element); ++k) {
      if (Ptr(&stored)[k] != Ptr(original)[k]) store<u8>(Ptr(ours) + k, Ptr(&stored)[k]);
    }
  }
};

}  // namespace skel::detail::lowered
