// Makes an ordinary scan of one that starts again at each run, for the plain build and for every kernel.
//
// A term says whether it starts a run, and the operator drops what lies to the left of a start. That operator
// is associative, so the fixed tree (contract/tree.hpp) can group it, and the user's then only meets values
// of one run, in a grouping that depends on the run's position alone.
#pragma once

#include <skel/detail/contract/body.hpp>
#include <skel/detail/patterns/scan/descriptor.hpp>

namespace skel::detail {

/// The Uniform. Kernels do not know the type of the keys, which only the entries read.
template <class T, class Key = void> struct Runs {
  const Key* keys;
  std::uint64_t count;
  alignas(T) std::byte start[sizeof(T)];
};

/// Keys that are a bit for each element, which is set where a run starts.
using StartBits = std::uint32_t;
inline constexpr std::size_t bitsPerWord = 32;

/// What some neighbouring elements amount to.
template <class T, class Count = std::uint64_t> struct RunTotal {
  /// Of those from the last start of a run on.
  T value;
  Count starts;
};

template <class T, class Count, class Op>
SKEL_INLINE RunTotal<T, Count> joinRuns(const RunTotal<T, Count>& left, const RunTotal<T, Count>& right,
                                        const Op& op) {
  return {right.starts != 0 ? right.value : op(left.value, right.value), left.starts + right.starts};
}

template <class Body> SKEL_INLINE bool startsRun(const Context& context, std::uint64_t index) {
  std::uint8_t starts = 0;
  Body::starts(context, &index, &starts);
  return starts != 0;
}

/// For an element that is not the call's first, which spares the address of the key before it a test.
template <class Body> SKEL_INLINE bool startsLaterRun(const Context& context, std::uint64_t index) {
  if (index == 0) __builtin_unreachable();
  return startsRun<Body>(context, index);
}

template <class Body> SKEL_INLINE const Runs<typename Body::Accumulator>& runsOf(const Context& context) {
  return *reinterpret_cast<const Runs<typename Body::Accumulator>*>(context.argBlock);
}

/// The bits of an element and of those after it in its word.
template <class Body> SKEL_INLINE StartBits marksFrom(const Context& context, std::uint64_t index) {
  return static_cast<const StartBits*>(runsOf<Body>(context).keys)[index / bitsPerWord] >>
         index % bitsPerWord;
}

template <class Body> SKEL_INLINE bool endsRun(const Context& context, std::uint64_t index) {
  return index + 1 == runsOf<Body>(context).count || startsRun<Body>(context, index + 1);
}

/// What a pattern makes of the `total` of a run's first elements: all of them, or in an exclusive scan those
/// before one. `isEmpty` says that there are none.
template <class Body, class T> SKEL_INLINE T resultFor(const Context& context, const T& total,
                                                       bool isEmpty = false) {
  if constexpr (Body::Pattern::hasStart) {
    T start;
    __builtin_memcpy(&start, runsOf<Body>(context).start, sizeof(T));
    T result = start;
    if (!isEmpty) Body::combine(context, &start, &total, &result);
    return result;
  } else {
    return total;
  }
}

template <class Label> Label labelTypeOf(void (*)(const Context&, const std::uint64_t*, Label*));
template <class Body> auto labelOf() {
  if constexpr (Body::Pattern::hasLabels) {
    return std::type_identity<decltype(detail::labelTypeOf(&Body::label))>{};
  } else {
    return std::type_identity<char>{};
  }
}
template <class Body> using LabelOf = typename decltype(labelOf<Body>())::type;

/// Runs a keyed Body's `starts` as the last stage of a Fused one, whose `keyAt` makes the keys.
template <class Fused, class Body, class Key>
SKEL_INLINE void startsOfMadeKeys(Context context, std::uint64_t index, std::uint8_t* result) {
  const std::uint64_t before = index - (index != 0 ? 1 : 0);
  Key keys[2];
  Fused::keyAt(context, &before, keys);
  Fused::keyAt(context, &index, keys + 1);
  // A comparison of keys may read globals, which follow the Uniform.
  alignas(Body::traits.argBlockAlign) std::byte argBlock[Body::traits.argBlockSize];
  __builtin_memcpy(argBlock, context.argBlock, sizeof argBlock);
  const Key* const first = keys;
  __builtin_memcpy(argBlock, static_cast<const void*>(&first), sizeof(void*));
  context.argBlock = argBlock;
  const std::uint64_t second = 1;
  Body::starts(context, &second, result);
  if (index == 0) *result = 1;
}

/// A keyed Body as that of an ordinary scan.
template <class Body> struct AsScan {
  using Pattern = patterns::InclusiveScan;
  using Operands = typename Body::Operands;
  using Term = typename Body::Accumulator;
  using Accumulator = RunTotal<Term>;
  static constexpr Traits traits = [] {
    Traits changed = Body::traits;
    changed.copiesInput = changed.isStraight = changed.hasLockstep = false;
    changed.sliceBytes = 0;
    return changed;
  }();

  /// The arguments are the other operands, and then the term.
  template <class... Arguments>
  SKEL_INLINE static void element(const Context& context, const std::uint64_t* index,
                                  Arguments*... arguments) {
    Body::element(context, index, valueOf(arguments)...);
    (noteStart(context, *index, arguments), ...);
  }

  template <class Total>
  SKEL_INLINE static void combine(const Context& context, const Total* left, const Total* right,
                                  Total* result) {
    *result = detail::joinRuns(*left, *right, Op{context});
  }

 private:
  template <class Operand> SKEL_INLINE static Operand* valueOf(Operand* operand) { return operand; }
  SKEL_INLINE static Term* valueOf(Accumulator* term) { return &term->value; }
  SKEL_INLINE static void noteStart(const Context& /*context*/, std::uint64_t /*index*/,
                                    const void* /*operand*/) {}
  SKEL_INLINE static void noteStart(const Context& context, std::uint64_t index, Accumulator* term) {
    term->starts = startsRun<Body>(context, index) ? 1 : 0;
  }

  struct Op {
    SKEL_INLINE Term operator()(const Term& left, const Term& right) const {
      Term joined;
      Body::combine(context, &left, &right, &joined);
      return joined;
    }
    const Context& context;
  };
};

}  // namespace skel::detail
