// Merges what several devices wrote to their replicas of one container into the container.
#pragma once

#include "merge_plan.hpp"
#include "placement.hpp"

#include <array>

namespace skel::detail {

class Merger {
 public:
  /// Each of `writers` has a replica, and the container is shared out by `owners`. Acquires all that merging
  /// needs, as running out of memory halfway would leave the container changed.
  Merger(const Binding& binding, Where where, const Partition& writers, Shares owners, Machine& machine);

  /// Takes the next writer's copy of the container, and makes its accumulated fields neutral.
  void adopt(std::byte* replica);
  /// After the writers' steps have been queued.
  void merge();

 private:
  struct Room {
    /// The elements before anything was merged into them.
    Buffer original;
    Buffer theirs;
    /// An owner's block of a host range.
    Buffer ours;
  };

  [[nodiscard]] Buffer allocate(std::size_t device, std::size_t count) const;
  [[nodiscard]] std::size_t bytes(std::size_t count) const { return count * elements_.elementSize; }
  [[nodiscard]] Holder holderOfWriter(std::size_t writer) const {
    return machine_.holderFor(writers_.device(writer));
  }
  void run(std::size_t device, MergeStep what, std::size_t count, std::array<void*, 3> operands) const;
  /// Where a device can read a range of a replica, which is copied to `room` if it must be.
  std::byte* bring(std::size_t writer, Range range, std::size_t device, const Buffer& room) const;
  void absorb(std::span<const MergePlan::Absorption> round) const;
  [[nodiscard]] std::byte* readyBlock(std::size_t owner) const;

  const Binding& binding_;
  const Operand& elements_;
  Where where_;
  const Partition& writers_;
  Partition owners_;
  Machine& machine_;
  MergePlan plan_;
  std::vector<std::byte*> replicas_;
  /// Empty unless the plan has rounds.
  std::vector<Room> writersRooms_;
  std::vector<Room> ownersRooms_;
};

}  // namespace skel::detail
