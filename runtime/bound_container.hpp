// One Binding during one call: puts its elements where each device needs them, and gathers what was written.
//
// Where devices may write to the same elements, each works on a replica of the whole. A Merger then
// joins them.
#pragma once

#include "merger.hpp"

namespace skel::detail {

class BoundContainer {
 public:
  BoundContainer(const Binding& binding, const Call& call, const Partition& partition, Shares shares,
                 Machine& machine);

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
  };

  [[nodiscard]] Placement& placement() const { return Placement::of(*elements_.storage, machine_); }
  [[nodiscard]] bool worksInPlace(const Part& part) const;
  void copyOut(Range range, Holder holder, std::byte* target) const;
  /// Whether a part's copy comes from another's, so that they spread along a tree.
  [[nodiscard]] bool copiesFromParent(std::size_t part) const;
  void placeCopy(std::size_t k);

  const Binding& binding_;
  const Operand& elements_;
  const Call& call_;
  const Partition& partition_;
  Shares shares_;
  Machine& machine_;
  bool isReplicated_;
  bool isOverwritten_;
  InlineVector<Part, 4> parts_;
  std::unique_ptr<Merger> merger_;
  Buffer shadow_;
};

}  // namespace skel::detail
