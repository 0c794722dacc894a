// Where a sort's keys and values lie, and the merges that join its runs.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/detail/contract/sorting.hpp>

#include <functional>
#include <vector>

namespace skel::detail {

/// Runs a step of this kind on `count` elements or pivots.
using RunSortStep = std::function<void(StepKind kind, std::size_t count, const SortStep& sort)>;

/// A copy of `step`, which has the call's argument block, as such a step.
inline Step asSortStep(Step step, StepKind kind, std::size_t count, const SortStep& sort) {
  step.kind = kind;
  step.count = count;
  step.sort = &sort;
  return step;
}

class SortLayout {
 public:
  explicit SortLayout(const Call& call)
      : call_(call),
        keys_(call.operands.front()),
        values_(call.operands.size() == 2 ? Operand{} : call.operands[1]) {}

  [[nodiscard]] const Operand& keys() const { return keys_; }
  [[nodiscard]] std::size_t align() const { return std::max(keys_.elementAlign, values_.elementAlign); }

  /// These pick from the addresses of the call's operands.
  template <class Address> [[nodiscard]] Columns inputs(const Address* operands) const {
    return {static_cast<std::byte*>(operands[0]),
            hasValues() ? static_cast<std::byte*>(operands[1]) : nullptr};
  }
  template <class Address> [[nodiscard]] Columns outputs(const Address* operands) const {
    return inputs(operands + call_.operands.size() / 2);
  }

  [[nodiscard]] Columns at(Columns columns, std::size_t index) const {
    return {columns.keys + index * keys_.elementSize, columns.values + index * values_.elementSize};
  }

  /// Calls `visit(to, from, elementSize)` for the keys, and for the values if there are any.
  template <class Visit> void forEachColumn(Columns to, Columns from, const Visit& visit) const {
    visit(to.keys, from.keys, keys_.elementSize);
    if (hasValues()) visit(to.values, from.values, values_.elementSize);
  }

  /// A block of `bytesFor(count)` holds these columns.
  [[nodiscard]] std::size_t bytesFor(std::size_t count) const {
    return valuesAt(count) + count * values_.elementSize;
  }
  [[nodiscard]] Columns columnsIn(std::byte* block, std::size_t count) const {
    return {block, hasValues() ? block + valuesAt(count) : nullptr};
  }

  /// The step that sorts up to `count` elements, with spare memory from `allocate(bytes)`.
  [[nodiscard]] SortStep sorting(Columns from, Columns to, std::size_t count,
                                 const std::function<std::byte*(std::size_t)>& allocate) const;

  /// Merges neighbouring runs of `from` in pairs, back and forth between it and `other`, until one is left.
  /// Returns which of the two has it.
  Columns mergeAll(std::vector<std::size_t> lengths, Columns from, Columns other,
                   const RunSortStep& run) const;

 private:
  [[nodiscard]] bool hasValues() const { return values_.elementSize != 0; }
  [[nodiscard]] std::size_t valuesAt(std::size_t count) const;

  const Call& call_;
  Operand keys_;
  Operand values_;
};

}  // namespace skel::detail
