// One Binding during one call: puts its elements where each device needs them, and gathers what was written.
//
// Where devices may write to the same elements, each works on a replica of the whole. Each block's owner then
// merges all replicas of that block into the container.
#pragma once

#include "placement.hpp"

#include <array>

namespace skel::detail {

class BoundContainer {
 public:
  BoundContainer(const Binding& binding, const Call& call, const Partition& partition, Machine& machine);

  /// This may change the addresses of the container's windows, so it comes before any are taken.
  void makeRoom();
  void place();
  /// Points the image of the partition's part at that device's elements.
  void patch(std::byte* image, std::size_t part) const;
  /// After the devices' steps have been queued.
  void collect();
  /// The part of `collect` that needs no device, and is due even if the call has failed.
  void noteWrittenInPlace();

 private:
  struct Part {
    Holder holder = Holder::host;
    IntervalSet needed;
    /// Where the binding's first element is, or would be.
    std::byte* base = nullptr;
    Buffer copy;

    [[nodiscard]] Range span() const {
      return needed.empty() ? Range{} : hull(needed.ranges().front(), needed.ranges().back());
    }
  };

  struct MergeRoom {
    Buffer original;
    Buffer theirs;
    Buffer ofHostRange;
  };

  [[nodiscard]] Placement& placement() const { return Placement::of(*elements_.storage, machine_); }
  [[nodiscard]] bool worksInPlace(const Part& part) const;
  void copyOut(Range range, Holder holder, std::byte* target) const;
  void runMerge(std::size_t device, MergeStep what, std::size_t count, std::array<void*, 3> operands) const;
  /// Beforehand, as running out of memory halfway through a merge would leave the container changed.
  void makeRoomToMerge();
  void merge();

  const Binding& binding_;
  const Operand& elements_;
  const Call& call_;
  const Partition& partition_;
  Machine& machine_;
  bool isReplicated_;
  bool isOverwritten_;
  InlineVector<Part, 4> parts_;
  InlineVector<MergeRoom, 4> mergeRooms_;
  Buffer shadow_;
};

}  // namespace skel::detail
