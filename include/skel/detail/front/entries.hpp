// How a user function is applied to one element. The plain build calls these entries; skelc lowers the very
// same ones into a Body (contract/body.hpp). An entry is a class with `traits` and a static function `call`,
// which takes the user's function and then any of these:
//   const T*   an input          T*                 an input that may be changed
//   Fresh<T>*  a result          const Position*    an index
//                                const Uniform<T>*  the call's Uniform, which comes first
#pragma once

#include <skel/detail/storage/coordinates.hpp>
#include <skel/tensor.hpp>

#include <array>
#include <new>
#include <tuple>
#include <utility>

namespace skel::detail {

/// An element's number in row-major order, in a call over indices of this many dimensions. They count from
/// zero unless there is a `Counter`, the type in which a range counts.
template <unsigned Rank, class Counter = void> struct Position {
  std::size_t index;
};

template <class Parameter> inline constexpr bool isRange = false;
template <unsigned Rank, class Counter> inline constexpr bool isRange<const Position<Rank, Counter>> =
    !std::is_void_v<Counter>;

/// The Uniform of an entry that takes these inputs.
template <class... Parameters> using GridFor =
    std::conditional_t<(... || isRange<Parameters>), RangedGrid<sizeof...(Parameters)>, Grid>;

template <class T> struct Uniform {
  T value;
};

/// Room for a T.
template <class T> struct Fresh {
  alignas(T) std::byte bytes[sizeof(T)];

  [[nodiscard]] const T& value() const { return *std::launder(reinterpret_cast<const T*>(bytes)); }
};

/// What a user function is given for the input in place `K`.
template <std::size_t K = 0, class T, class G> T& argumentFrom(T* element, const G& /*grid*/) {
  return *element;
}

template <std::size_t K = 0, unsigned Rank, class Counter, class G>
auto argumentFrom(const Position<Rank, Counter>* position, const G& grid) {
  if constexpr (Rank == 1 && std::is_void_v<Counter>) {
    return position->index;
  } else {
    std::conditional_t<std::is_void_v<Counter>, std::nullptr_t, const Ramp*> ramps{};
    if constexpr (!std::is_void_v<Counter>) ramps = grid.ramps[K];
    const Cell cell = cellOf<Rank>(position->index, grid, ramps);
    if constexpr (Rank == 1) return static_cast<Counter>(cell.col);
    if constexpr (Rank == 2) return Index2{cell.row, cell.col};
    if constexpr (Rank == 3) return Index3{cell.plane, cell.row, cell.col};
    if constexpr (Rank == 4) return Index4{cell.volume, cell.plane, cell.row, cell.col};
  }
}

template <class Parameter> using Argument =
    decltype(detail::argumentFrom(std::declval<Parameter*>(), GridFor<Parameter>{}));

/// Stands in for the element function of a bare reduction or scan.
struct Identity {
  template <class T> T operator()(const T& value) const { return value; }
};

template <class F, class Result, class... Parameters> struct Produce {
  static constexpr EntryTraits traits{};
  using G = GridFor<Parameters...>;
  static void call(F& f, const Uniform<G>* grid, Parameters*... inputs, Fresh<Result>* result) {
    apply(f, grid->value, inputs..., result, std::index_sequence_for<Parameters...>{});
  }

  template <std::size_t... K>
  static void apply(F& f, const G& grid, Parameters*... inputs, void* result,
                    std::index_sequence<K...> /*places*/) {
    ::new (result) Result(f(detail::argumentFrom<K>(inputs, grid)...));
  }
};

template <class Op, class Accumulator> struct Combine {
  static constexpr EntryTraits traits{.name = "combine"};
  static void call(Op& op, const Accumulator* left, const Accumulator* right, Fresh<Accumulator>* result) {
    ::new (static_cast<void*>(result)) Accumulator(op(*left, *right));
  }
};

/// These do not compile for an entry that takes anything but a reference and then pointers.
template <class F, class... Parameters> F& callableOf(void (*)(F&, Parameters*...));
template <class F, class... Parameters> TypeList<Parameters...> parametersOf(void (*)(F&, Parameters*...));
template <class List> inline constexpr std::size_t lengthOf = 0;
template <class... T> inline constexpr std::size_t lengthOf<TypeList<T...>> = sizeof...(T);

/// One sweep over the data. The first entry is the one that runs for each element. `HasInit` says
/// whether the Call has a start value.
template <class Pattern, bool HasInit, class... Entries> struct Job {
  static constexpr Descriptor descriptor = Pattern::descriptor;
  static constexpr bool hasInit() { return HasInit; }
  [[maybe_unused]] static constexpr EntryTraits entries[] = {Entries::traits...};
  static_assert(descriptor.terms < std::array{lengthOf<decltype(detail::parametersOf(&Entries::call))>...}[0],
                "the element entry has too few parameters for the pattern's terms");
  static_assert(descriptor.fusesAsClaimed(),
                "the pattern's schedule and terms do not allow its kind of fusion");
  static_assert(descriptor.fusion == Fusion::none || descriptor.fusion == Fusion::keyed ||
                    sizeof...(Entries) <= 2,
                "a fused Body has only `element` and `combine`");

  /// The user's function for each entry.
  using Functions = std::tuple<decltype(detail::callableOf(&Entries::call))...>;
  using FunctionSizes = std::index_sequence<sizeof(detail::callableOf(&Entries::call))...>;
  static constexpr bool hasFunctionPointer() {
    return (std::is_pointer_v<std::remove_reference_t<decltype(detail::callableOf(&Entries::call))>> || ...);
  }

  /// Instantiates what skelc reads, and the entries, which only the devices may ever run.
  static void instantiate() {
    static_cast<void>(&entries);
    (static_cast<void>(&Entries::call), ...);
  }
};

}  // namespace skel::detail
