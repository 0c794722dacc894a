// A binding's Formula with the numbers of one call. Plain values.
#pragma once

#include "formulas/evaluation.hpp"
#include "plan/footprint.hpp"

namespace skel::detail {

/// Signed integers in the elements of an operand or a binding.
struct Numbers {
  const Operand* source = nullptr;
  Range elements;
  /// Each lies at `offset` plus a multiple of `stride` from the first element.
  std::size_t offset = 0;
  std::size_t stride = 0;
  std::size_t bytes = 0;

  friend bool operator==(const Numbers&, const Numbers&) = default;
};

/// Returns nothing if looking is not worth its time.
using ExtremesFinder = std::function<std::optional<formulas::Extremes>(const Numbers&)>;

/// Where in a container the call's element of a given index works. It never falls as the index rises.
using Course = std::function<formulas::Wide(std::size_t)>;

/// What identifies a result that is kept from call to call.
using CacheKey = InlineVector<std::int64_t, 64>;

struct KeyOrder {
  using is_transparent = void;
  bool operator()(std::span<const std::int64_t> a, std::span<const std::int64_t> b) const {
    return std::ranges::lexicographical_compare(a, b);
  }
};
template <class Value> using CacheOf = std::map<std::vector<std::int64_t>, Value, KeyOrder>;

/// Inputs that change in every call must not fill the memory.
template <class Value> Value& remember(CacheOf<Value>& cache, const CacheKey& key, Value value) {
  constexpr std::size_t mostEntries = 4096;
  if (cache.size() == mostEntries) cache.clear();
  return cache[{key.begin(), key.end()}] = std::move(value);
}

class CallFormula {
 public:
  /// The call has its argument block, and the binding, which is one of the call's, has a formula.
  CallFormula(const Call& call, const Binding& binding);

  /// Appends all that the answers depend on, but for the containers.
  void identify(CacheKey& key) const;
  /// Calls `visit` for each operand or binding that a subscript is loaded from.
  void forEachSource(const std::function<void(const Operand&)>& visit) const;

  [[nodiscard]] Footprint footprint(Range block, const ExtremesFinder& findExtremes) const;
  /// Follows a write if there is one. It is null if no subscript rises steadily with the index.
  [[nodiscard]] Course course() const;
  /// Returns the pairs whose touches may meet in different elements' calls.
  [[nodiscard]] std::vector<Formula::Rivals> collidingRivals() const;
  /// Bytes, as they count from a raw pointer.
  struct Bounds {
    /// The call touches no others.
    formulas::Interval touched;
    /// It writes these and no others. They are not known if their run is empty.
    Lattice written;
  };
  /// Returns them for each of the entry's containers, without looking at subscripts in memory.
  [[nodiscard]] std::vector<Bounds> boundsOfAll(std::size_t containers) const;
  /// Whether a call may read, through one of the pointers that share the binding, what another call writes
  /// through another. With `isEveryMeetingOne`, two writes count too, and so do two touches by one call.
  [[nodiscard]] bool sharersMayCollide(bool isEveryMeetingOne) const;
  /// Whether no subscript is loaded or unknown.
  [[nodiscard]] bool isRegular() const;
  /// The binding of a container in the formula.
  [[nodiscard]] const Binding& container(std::size_t number) const { return first_[number]; }

 private:
  /// It is null where the numbers may not exist yet, or may change during the call.
  [[nodiscard]] const Operand* sourceOf(const Formula::Node& load) const;
  [[nodiscard]] formulas::Extremes load(const Formula::Node& node, formulas::Interval where,
                                        const ExtremesFinder& findExtremes) const;
  [[nodiscard]] formulas::Box everyPosition() const;

  const Call& call_;
  const Binding& binding_;
  const Formula& formula_ = *binding_.subscripts.formula;
  const Binding* first_ = &binding_ - binding_.subscripts.container;
  InlineVector<std::int64_t, 32> inputs_;
};

}  // namespace skel::detail
