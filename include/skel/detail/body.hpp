// What a kernel template knows about the user's functions: the Body that skelc writes for each call.
//
//   struct Body {
//     using Operands = TypeList<Read<float>, Index, Write<Bytes<12, 4>>>;
//     using Accumulator = float;                    // void for a map
//     static constexpr Traits traits{...};
//
//     // Runs one element. Takes a pointer for each operand, then one for the term of a reduction or scan.
//     SKEL_INLINE static void element(const Context&, const float*, const std::uint64_t*, Bytes<12, 4>*,
//     float*);
//
//     // `result` aliases neither operand.
//     SKEL_INLINE static void combine(const Context&, const float* left, const float* right, float* result);
//
//     // Optional, for several reductions in one: puts each one's start value, if it has one, before its
//     total. SKEL_INLINE static void prependStarts(const Context&, float* total);
//   };
//
// Every type in a Body is a scalar or Bytes, so kernels never meet a constructor or a user's type.
// The pointers passed to `element` never alias, even where the call works in place.
// nvcc reads this header, so it includes next to nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define SKEL_ANYWHERE __host__ __device__
#define SKEL_INLINE __host__ __device__ __forceinline__
#else
#define SKEL_ANYWHERE
#define SKEL_INLINE [[gnu::always_inline]] inline
#endif

namespace skel::detail {

template <class... T> struct TypeList {};

/// Stands in for any class of this size and alignment.
template <std::size_t Size, std::size_t Align> struct alignas(Align) Bytes {
  using Word = std::conditional_t<Align == 1, std::uint8_t,
                                  std::conditional_t<Align == 2, std::uint16_t, std::uint32_t>>;
  Word words[Size / sizeof(Word)];
};

enum class Access : std::uint8_t {
  index,   ///< The element's position in the call; takes no memory.
  read,    ///< Loaded before `element` runs.
  write,   ///< Stored after it.
  update,  ///< Both.
  /// The first operand of a fused reduction, which kernels compute with the Body's `Window`: the Body of a
  /// stencil, whose image comes first.
  windowed,
};

template <class T, Access How> struct OperandOf {
  using Type = T;
  static constexpr Access access = How;
};
using Index = OperandOf<std::uint64_t, Access::index>;
template <class T> using Read = OperandOf<T, Access::read>;
template <class T> using Write = OperandOf<T, Access::write>;
template <class T> using Windowed = OperandOf<T, Access::windowed>;
template <class T> using Update = OperandOf<T, Access::update>;

enum class Pattern : std::uint8_t {
  map,
  reduce,
  inclusiveScan,
  exclusiveScan,
  /// A map over indices whose Given is a Stencil (givens.hpp).
  stencil,
  /// Its Given is a Pairs. `element` takes one element of each row, and `combine` folds the terms into the
  /// step's last operand.
  pairs,
  /// One level of the fixed tree along each row. Its Given is an Axis, `element` converts one element, and
  /// the subtrees go to the step's last operand.
  rows,
  /// `element` takes the operands, then pointers for a `Kept` and for whether to keep it. The Accumulator is
  /// the number kept.
  filter,
};

/// Whether each result is made by itself, so that a pass can be split anywhere.
SKEL_ANYWHERE constexpr bool isMap(Pattern pattern) {
  return pattern == Pattern::map || pattern == Pattern::stencil || pattern == Pattern::pairs ||
         pattern == Pattern::rows;
}

/// What skelc found out about a Body.
struct Traits {
  Pattern pattern = Pattern::map;

  /// The launch's image: copies of the captures and globals that the functions read, and the start value.
  std::size_t imageSize = 0;
  std::size_t imageAlign = 1;
  /// The image is too large for kernel parameters, or points into itself, so it lives in device memory.
  bool imageInMemory = false;

  /// The image starts with this many bytes of the call's Given.
  std::size_t givenSize = 0;

  /// An Accumulator at `initOffset` in the image is the leftmost operand.
  bool hasInit = false;
  std::size_t initOffset = 0;

  /// The function loops or is long: give each thread few elements and do not unroll around it.
  bool heavyElement = false;
  bool heavyCombine = false;

  /// The element function is not heavy, but computes for longer than its operands take to move.
  bool busyElement = false;
  /// It indexes a captured container, so neighbouring threads should have neighbouring elements.
  bool gathers = false;
  /// The element function has no loop and is not very long, so a kernel may hold many copies of it.
  bool unrolls = false;

  /// It takes two-dimensional indices, and can use Context::cell.
  bool usesCell = false;

  /// A function may set Context::failure, so the call waits for its devices.
  bool mayFail = false;
  /// A function calls printf, whose output must appear before the call returns.
  bool prints = false;
  /// A function is recursive, so its stack cannot be sized when it is compiled.
  bool recursive = false;
};

/// The image of a Program that merges what several devices wrote to one container.
enum class MergeStep : std::uint8_t {
  /// Makes the accumulated fields of `ours` neutral.
  reset,
  /// Gives `ours` what `theirs` has accumulated, and what else it has changed from `original`.
  combine,
};

/// The stack that each GPU thread has for a recursive function.
inline constexpr std::size_t recursionStackBytes = 8192;

struct Cell {
  std::uint64_t row;
  std::uint64_t col;
};

/// Passed to every generated function. Both pointers are in the running device's memory.
struct Context {
  const std::byte* image;
  /// Zero, or one more than the index of a message in Program::failures. Null unless Traits::mayFail.
  std::uint32_t* failure;
  /// If not null, stands in for the Given in the image.
  const void* given = nullptr;
  /// The Body's `Caches` (lowered_accumulations.hpp) are in use.
  bool isCached = false;
  /// If not null, the two-dimensional index of the element, which saves a division.
  const Cell* cell = nullptr;
  /// As Step::isAlone.
  bool isAlone = false;
};

}  // namespace skel::detail
