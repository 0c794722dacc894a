// The Bodies under test. A term or a written operand is a hash of everything that the element can see, and
// the operator is neither commutative nor associative, so any other order or grouping gives other bits.
#pragma once

#include "case.hpp"

#include <skel/detail/patterns/map/descriptor.hpp>
#include <skel/detail/patterns/reduce/descriptor.hpp>
#include <skel/detail/patterns/scan/descriptor.hpp>

namespace skel::test::bodies {

using namespace detail;

/// An accumulator that names its run of indices, so that the operator can refuse any that are not adjacent.
/// Index i is [i + 1, i + 2). A start value begins anywhere and ends at 1.
struct Tagged {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t hash;
};

/// One-to-one in each argument, also in the low bits alone, so no error is lost on its way up the tree.
template <class Word> SKEL_INLINE Word mix(Word left, Word right) {
  return static_cast<Word>((left ^ left >> 3U) * 0x9E3779B1U + (right ^ right >> 2U) * 0x85EBCA6BU + 1);
}

/// The unsigned words of a scalar or of Bytes.
template <class T> SKEL_INLINE auto* wordsOf(T* value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    return value->words;
  }
}

template <class T> inline constexpr unsigned wordCount = 1;
template <std::size_t Size, std::size_t Align>
inline constexpr unsigned wordCount<Bytes<Size, Align>> = Size / sizeof(typename Bytes<Size, Align>::Word);

template <class T> SKEL_INLINE void absorb(std::uint64_t& hash, const T* value) {
  for (unsigned w = 0; w < wordCount<T>; ++w) hash = mix<std::uint64_t>(hash, wordsOf(value)[w]);
}

template <class T> SKEL_INLINE void emit(std::uint64_t& hash, T* value) {
  auto* words = wordsOf(value);
  for (unsigned w = 0; w < wordCount<T>; ++w) {
    hash = mix<std::uint64_t>(hash, w);
    words[w] = static_cast<std::remove_reference_t<decltype(*words)>>(hash);
  }
}

struct Options {
  bool hasInit = false;
  bool heavy = false;
  /// The host kernels then compute terms where they need them, and not into a buffer.
  bool unrolls = false;
  bool argBlockInMemory = false;
  /// Filler, whose last word every element reads.
  std::size_t captureBytes = 8;
};

template <class P, Options How, class T, class... Operand> struct Hashing {
  using Pattern = P;
  using Operands = TypeList<Operand...>;
  using Accumulator = T;
  using Value = std::conditional_t<std::is_void_v<T>, std::uint8_t, T>;

  static constexpr std::size_t capturesEnd = sizeof(ImageHeader) + How.captureBytes;
  static constexpr std::size_t initOffset =
      (capturesEnd + alignof(Value) - 1) / alignof(Value) * alignof(Value);
  static constexpr Traits traits{.argBlockSize = How.hasInit ? initOffset + sizeof(Value) : capturesEnd,
                                 .argBlockAlign = alignof(Value) > 8 ? alignof(Value) : 8,
                                 .argBlockInMemory = How.argBlockInMemory,
                                 .hasInit = How.hasInit,
                                 .initOffset = initOffset,
                                 .heavyElement = How.heavy,
                                 .heavyCombine = How.heavy,
                                 .unrolls = How.unrolls,
                                 .mayFail = true};

  SKEL_INLINE static void element(const Context& context, typename Operand::Type*... operands,
                                  Value* term = nullptr) {
    std::uint64_t hash = *reinterpret_cast<const std::uint64_t*>(context.argBlock + capturesEnd - 8);
    std::uint64_t index = 0;
    (read<Operand::access>(hash, index, operands), ...);
    if (index >= reinterpret_cast<const ImageHeader*>(context.argBlock)->end)
      *context.failure = elementPastTheEnd;
    (write<Operand::access>(hash, operands), ...);

    if constexpr (std::is_same_v<T, Tagged>) {
      const auto position = static_cast<std::uint32_t>(index);
      *term = {position + 1, position + 2, static_cast<std::uint32_t>(hash)};
    } else if constexpr (!std::is_void_v<T>) {
      emit(hash, term);
    }
  }

  SKEL_INLINE static void combine([[maybe_unused]] const Context& context, const Value* left,
                                  const Value* right, Value* result) {
    if constexpr (std::is_same_v<T, Tagged>) {
      if (left->end != right->begin || right->begin >= right->end) *context.failure = operandsNotAdjacent;
      *result = {left->begin, right->end, mix(left->hash, right->hash)};
    } else {
      for (unsigned w = 0; w < wordCount<Value>; ++w)
        wordsOf(result)[w] = mix(wordsOf(left)[w], wordsOf(right)[w]);
    }
  }

 private:
  template <Access Use, class U> SKEL_INLINE static void read(std::uint64_t& hash, std::uint64_t& index,
                                                              U* operand) {
    if constexpr (Use == Access::index) index = *operand;
    if constexpr (Use != Access::write) absorb(hash, operand);
  }
  template <Access Use, class U> SKEL_INLINE static void write(std::uint64_t& hash, U* operand) {
    if constexpr (Use == Access::write || Use == Access::update) emit(hash, operand);
  }
};

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Huge = Bytes<2052, 4>;

using patterns::ExclusiveScan, patterns::InclusiveScan, patterns::Map, patterns::Reduce;

/// Calls `visit(name, Body{})` for each Body. Each costs seconds of compile time, so each
/// covers several things at once.
template <class Visit> void forEachBody(Visit visit) {
  visit("MapWords", Hashing<Map, Options{.captureBytes = 3000}, void, Read<U32>, Read<U32>, Write<U32>>{});
  visit("MapBytes", Hashing<Map, Options{.unrolls = true}, void, Read<U8>, Write<U8>>{});
  visit("MapMixed",
        Hashing<Map, Options{}, void, Read<Bytes<3, 1>>, Index, Update<Bytes<12, 4>>, Write<U16>>{});
  visit("MapOdd",
        Hashing<Map, Options{.argBlockInMemory = true}, void, Read<Bytes<18, 2>>, Write<Bytes<6, 2>>>{});
  visit("MapHeavy", Hashing<Map, Options{.heavy = true}, void, Index, Write<Bytes<64, 64>>>{});
  visit("MapHuge", Hashing<Map, Options{}, void, Read<Huge>, Update<Bytes<200, 8>>, Write<Huge>>{});

  visit("ReduceWords", Hashing<Reduce, Options{}, U32, Read<U32>>{});
  visit("ReduceBytes", Hashing<Reduce, Options{.hasInit = true}, U8, Read<U8>>{});
  visit("ReduceTagged",
        Hashing<Reduce, Options{.hasInit = true, .unrolls = true}, Tagged, Index, Read<U32>, Update<U16>>{});
  visit("ReduceWrites", Hashing<Reduce, Options{}, Bytes<6, 2>, Update<U64>, Write<Bytes<3, 1>>>{});
  visit("ReduceOdd", Hashing<Reduce, Options{}, Bytes<18, 2>, Read<Bytes<18, 2>>>{});
  visit("ReduceHeavy", Hashing<Reduce, Options{.heavy = true}, Tagged, Index>{});
  visit("ReduceHuge",
        Hashing<Reduce, Options{.hasInit = true, .argBlockInMemory = true}, Huge, Read<Huge>>{});

  visit("ScanWords", Hashing<InclusiveScan, Options{.unrolls = true}, U32, Read<U32>>{});
  visit("ScanBytes", Hashing<ExclusiveScan, Options{.hasInit = true}, U8, Read<U8>>{});
  visit("ScanTagged", Hashing<InclusiveScan, Options{}, Tagged, Index, Update<U16>>{});
  visit("ScanOdd", Hashing<InclusiveScan, Options{.hasInit = true}, Bytes<18, 2>, Read<Bytes<3, 1>>>{});
  visit("ScanHeavy", Hashing<ExclusiveScan, Options{.hasInit = true, .heavy = true}, Tagged, Index>{});
  visit("ScanLarge", Hashing<InclusiveScan, Options{}, Bytes<201, 1>, Read<Bytes<201, 1>>>{});
}

}  // namespace skel::test::bodies
