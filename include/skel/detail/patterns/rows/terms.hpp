// How the kernels of rows and columns reach an element's term, and the subtrees down the columns.
#pragma once

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/patterns/map/descriptor.hpp>

#include <utility>

namespace skel::detail {

template <class Body, class Operands = typename Body::Operands> struct Sources;
template <class Body, class First, class... Rest> struct Sources<Body, TypeList<First, Rest...>> {
  static constexpr std::size_t count = 1 + sizeof...(Rest);
  static constexpr bool isFused = requires { Body::sourcesOffset; };
  using Term = typename Body::Accumulator;

  static auto inputOf() {
    if constexpr (isFused) {
      return std::type_identity<typename Body::Input>{};
    } else {
      return std::type_identity<typename First::Type>{};
    }
  }
  /// The matrix's element, which decides the size of a subtree even if it is never stored.
  using Input = typename decltype(inputOf())::type;

  SKEL_INLINE static const Axis& axis(const void* argBlock) { return *static_cast<const Axis*>(argBlock); }

  /// For each operand, where its first element is or would be.
  SKEL_INLINE static void* const* arrays(const void* argBlock) {
    std::size_t offset = 0;
    if constexpr (isFused) offset = Body::sourcesOffset;
    return reinterpret_cast<void* const*>(static_cast<const std::byte*>(argBlock) + offset);
  }

  SKEL_INLINE static Context at(Context context, std::uint64_t row, std::uint64_t col) {
    context.hasCell = Body::traits.usesCell;
    context.cell = {row, col};
    context.lane = 0;
    return context;
  }

  SKEL_INLINE static Term term(const Context& context, std::uint64_t row, std::uint64_t col) {
    return termOf(at(context, row, col), row * axis(context.argBlock).cols + col,
                  std::make_index_sequence<count>{}, TypeList<First, Rest...>{});
  }

  SKEL_INLINE static Term join(const Context& context, const Term& left, const Term& right) {
    Term joined{};
    Body::combine(context, &left, &right, &joined);
    return joined;
  }

 private:
  template <class Operand>
  SKEL_INLINE static const typename Operand::Type* addressOf(void* const* array, const std::uint64_t& index) {
    if constexpr (Operand::access == Access::index) {
      return &index;
    } else {
      return static_cast<const typename Operand::Type*>(*array) + index;
    }
  }

  template <std::size_t... K, class... Operands>
  SKEL_INLINE static Term termOf(const Context& context, std::uint64_t index,
                                 std::index_sequence<K...> /*positions*/, TypeList<Operands...> /*types*/) {
    Term term{};
    Body::element(context, addressOf<Operands>(arrays(context.argBlock) + K, index)..., &term);
    return term;
  }
};

/// A Body of Columns as that of a map. Neighbouring elements of the map read neighbouring columns.
template <class Body> struct AsColumnMap {
  using Pattern = patterns::Map;
  using Term = typename Body::Accumulator;
  using Operands = TypeList<Index, Write<Term>>;
  using Accumulator = void;
  static constexpr Traits traits{.argBlockSize = Body::traits.argBlockSize,
                                 .argBlockAlign = Body::traits.argBlockAlign,
                                 .argBlockInMemory = Body::traits.argBlockInMemory,
                                 .uniformSize = Body::traits.uniformSize,
                                 .heavyElement = true,
                                 .gathers = true,
                                 .mayFail = Body::traits.mayFail,
                                 .prints = Body::traits.prints,
                                 .recursive = Body::traits.recursive};

  SKEL_INLINE static void element(const Context& context, const std::uint64_t* index, Term* total) {
    const Axis& axis = From::axis(context.argBlock);
    const std::uint64_t group = *index / axis.cols;
    const Place first{context, group * size, *index - group * axis.cols};
    const std::uint64_t rest = axis.length - first.row;
    if constexpr (Body::traits.heavyElement || Body::traits.heavyCombine) {
      *total = inLoop(first, static_cast<unsigned>(rest < size ? rest : size));
    } else {
      *total = rest >= size ? whole<size>(first) : part<size>(first, static_cast<unsigned>(rest));
    }
  }

 private:
  using From = Sources<Body>;
  static constexpr unsigned size = columnSubtree<Term>;

  struct Place {
    [[nodiscard]] SKEL_INLINE Place down(unsigned rows) const { return {context, row + rows, col}; }
    const Context& context;
    std::uint64_t row;
    std::uint64_t col;
  };

  template <unsigned Count> SKEL_INLINE static Term whole(const Place& first) {
    if constexpr (Count == 1) {
      return From::term(first.context, first.row, first.col);
    } else {
      const Term left = whole<Count / 2>(first);
      return From::join(first.context, left, whole<Count / 2>(first.down(Count / 2)));
    }
  }

  /// Fewer than `Count` are present, but some.
  template <unsigned Count> SKEL_INLINE static Term part(const Place& first, unsigned present) {
    if constexpr (Count == 2) {
      return whole<1>(first);
    } else {
      constexpr unsigned half = Count / 2;
      // One call for both cases keeps the code linear in Count.
      const unsigned skipped = present >= half ? half : 0;
      Term rest{};
      if (present != skipped) rest = part<half>(first.down(skipped), present - skipped);
      if (skipped == 0) return rest;
      const Term left = whole<half>(first);
      return present == half ? left : From::join(first.context, left, rest);
    }
  }

  /// With one copy of each function. The subtrees that are not yet joined form a stack.
  SKEL_INLINE static Term inLoop(const Place& first, unsigned present) {
    Term pending[size == 4 ? 3 : 6];
    unsigned depth = 0;
    for (unsigned done = 1; done <= present; ++done) {
      pending[depth++] = whole<1>(first.down(done - 1));
      for (unsigned bits = done; depth > 1 && (bits % 2 == 0 || done == present); bits /= 2, --depth)
        pending[depth - 2] = From::join(first.context, pending[depth - 2], pending[depth - 1]);
    }
    return pending[0];
  }
};

/// The step for that Body.
template <class Body, class Step> Step asColumnMap(Step step) {
  step.operands += Sources<Body>::count - 1;
  return step;
}

}  // namespace skel::detail
