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

template <class Body> SKEL_INLINE const Runs<typename Body::Accumulator>& runsOf(const Context& context) {
  return *reinterpret_cast<const Runs<typename Body::Accumulator>*>(context.argBlock);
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
template <class Body> using LabelOf = decltype(detail::labelTypeOf(&Body::label));

/// A keyed Body as that of an ordinary scan.
template <class Body> struct AsScan {
  using Pattern = patterns::InclusiveScan;
  using Operands = typename Body::Operands;
  using Term = typename Body::Accumulator;
  using Accumulator = RunTotal<Term>;
  static constexpr Traits traits = [] {
    Traits changed = Body::traits;
    changed.copiesInput = changed.isStraight = false;
    changed.sliceBytes = 0;
    return changed;
  }();

  template <class Value>
  SKEL_INLINE static void element(const Context& context, const std::uint64_t* index, const Value* value,
                                  Accumulator* term) {
    Body::element(context, index, value, &term->value);
    term->starts = startsRun<Body>(context, *index) ? 1 : 0;
  }

  template <class Total>
  SKEL_INLINE static void combine(const Context& context, const Total* left, const Total* right,
                                  Total* result) {
    *result = detail::joinRuns(*left, *right, Op{context});
  }

 private:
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
