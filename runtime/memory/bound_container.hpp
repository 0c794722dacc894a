// One Binding during one call: puts its footprints where each device needs them, and gathers what was
// written.
//
// A device mostly works on the container's own memory there. Where several may write the same elements, a
// Merger joins those afterwards.
#pragma once

#include "memory/guarded_copy.hpp"
#include "memory/merger.hpp"
#include "memory/placement.hpp"
#include "plan/layout.hpp"

namespace skel::detail {

class BoundContainer {
 public:
  /// It stands for the call's binding at `index`.
  BoundContainer(const Call& call, std::size_t index, const Layout& layout, Shares shares,
                 Registry& registry);

  /// This may change the addresses of the container's allocations, so it comes before any are taken.
  void makeRoom();
  /// With `mayLeaveHalos`, nothing is fetched if every part already has what its interior reads.
  void place(bool mayLeaveHalos);
  /// Adds the moves that `place` has left. Once they are queued, `noteHalos` is due.
  void planHalos(Moves& moves) const;
  void noteHalos();
  /// Points the argument block of the partition's part at that device's elements.
  void patch(std::byte* argBlock, std::size_t part) const;

  /// These enclose each step of a part, for its GuardedCopy if it has one.
  void beforeStep(std::size_t part, bool isInterior) const;
  void afterStep(std::size_t part, bool isInterior) const;

  /// Brings what the devices wrote into the container, once their steps have been queued.
  void collect();
  /// The part of `collect` that needs no device, and is due even if the call has failed.
  void noteWrittenInPlace();
  /// Under --check, names an element on which calls have collided. It is empty if there is none.
  [[nodiscard]] std::string describeCollision() const;

 private:
  struct Part {
    Holder holder = Holder::host;
    Footprint footprint;
    /// What it writes and another part owns.
    IntervalSet foreign;
    /// Where the binding's first element is, or would be.
    std::byte* base = nullptr;
    Buffer copy;
    /// The span of what it may write, as it was before, if only changes may go back.
    Buffer original;
    std::unique_ptr<GuardedCopy> guard;

    [[nodiscard]] IntervalSet owned() const;
  };

  [[nodiscard]] Placement& placement() const { return registry_.placementOf(*elements_.storage); }
  /// Where other calls have most likely left the container.
  [[nodiscard]] std::vector<Range> homes() const;
  void planMerging();
  [[nodiscard]] bool worksInPlace(const Part& part) const;
  /// The elements whose values a part needs.
  [[nodiscard]] IntervalSet wantedBy(const Part& part) const;
  void planCopy(Range range, Holder holder, std::byte* target, Moves& moves) const;
  /// Whether a part's copy comes from another's, so that they spread along a tree.
  [[nodiscard]] bool copiesFromParent(std::size_t part) const;
  /// Gives a private copy to each part that does not work in place.
  void placeCopies();
  void keepOriginals();
  [[nodiscard]] bool hasInteriors() const;
  /// Makes the container's own memory current for the parts that work in place.
  void fetchInPlace();
  void startMerging();
  void writeBack(const Part& part);

  const Call& call_;
  std::size_t index_;
  const Binding& binding_ = call_.bindings[index_];
  const Operand& elements_ = binding_.elements;
  const Layout& layout_;
  const Partition& partition_ = layout_.partition;
  Shares shares_;
  Registry& registry_;
  Machine& machine_ = registry_.machine();
  Mover& mover_ = registry_.mover();
  bool isOverwritten_;
  bool lacksHalos_ = false;
  InlineVector<Part, 4> parts_;
  std::unique_ptr<Merger> merger_;
  Buffer shadow_;
};

}  // namespace skel::detail
