// Carries out a MergePlan on the devices' copies of one container.
#pragma once

#include "machine/mover.hpp"
#include "memory/allocations.hpp"
#include "plan/merge_plan.hpp"

#include <array>

namespace skel::detail {

class Merger {
 public:
  /// Acquires all that merging needs, as running out of memory halfway would leave the container changed.
  Merger(const Binding& binding, Where where, const Partition& partition, MergePlan plan, Machine& machine,
         Mover& mover);

  /// Takes a part's copy, whose first element is or would be at `base`. In `foreign`, which the part writes
  /// and does not own, it makes the accumulated fields neutral.
  void adopt(std::size_t part, std::byte* base, const IntervalSet& foreign);
  /// Merges the copies, once the parts' steps have been queued.
  void merge();

 private:
  struct Part {
    std::byte* base = nullptr;
    /// The elements that it absorbs into, as they were before the call. Stores are found by comparing.
    Allocations original;
    /// Takes what it absorbs in a round. The second is filled during the first's kernels, where that pays.
    std::array<Buffer, 2> rooms;
  };

  /// The copies of one round, and where each of its absorptions can be read after them.
  struct Delivery {
    Moves moves;
    std::vector<std::byte*> theirs;
  };

  [[nodiscard]] std::size_t bytes(std::size_t count) const { return count * binding_.elements.elementSize; }
  [[nodiscard]] Holder holderOf(std::size_t part) const {
    return machine_.holderFor(partition_.device(part));
  }
  [[nodiscard]] Buffer allocate(std::size_t part, std::size_t count) const;
  [[nodiscard]] bool isWorthOverlapping(std::span<const std::size_t> roomSizes) const;
  [[nodiscard]] Delivery planDelivery(std::size_t round) const;
  void combine(std::size_t round, const Delivery& delivery) const;
  void run(std::size_t part, MergeStep what, std::size_t count, std::array<void*, 3> operands) const;

  const Binding& binding_;
  Where where_;
  const Partition& partition_;
  MergePlan plan_;
  Machine& machine_;
  Mover& mover_;
  std::vector<Part> parts_;
  bool overlaps_ = false;
};

}  // namespace skel::detail
