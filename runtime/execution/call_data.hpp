// Puts a call's operands, bound containers and argument block where each device needs them, and afterwards
// records what the devices wrote. It knows nothing of the order in which the steps run.
#pragma once

#include "memory/bound_container.hpp"
#include "plan/plan.hpp"

namespace skel::detail {

class CallData : NonCopyable {
 public:
  CallData(const Call& call, const Layout& layout, const Plan& plan, Registry& registry)
      : call_(call), layout_(layout), plan_(plan), registry_(registry) {}
  ~CallData() { workspace_.temporaries.clear(); }

  /// Allocates memory and brings every input into place. No output is written yet. With `mayLeaveHalos`, what
  /// only the edges of the blocks read may still be missing.
  void place(Shares shares, bool mayLeaveHalos);
  /// The moves that bring what is missing. Once they are queued, `noteHalos` is due.
  [[nodiscard]] Moves halos() const;
  void noteHalos();
  /// Calls `run`, which runs a step over a part's block or its interior.
  template <class Run> void aroundStep(std::size_t part, bool isInterior, const Run& run) const {
    for (const BoundContainer& container : bound_) container.beforeStep(part, isInterior);
    run();
    for (const BoundContainer& container : bound_) container.afterStep(part, isInterior);
  }
  /// The plan's step, with this part's addresses.
  [[nodiscard]] Step step(const Phase& phase, std::size_t part) const;
  /// Where the first device puts the total of a reduction that the host does not wait for.
  [[nodiscard]] std::byte* total() const { return total_; }
  /// Gives each Scalar its part of the total, in the first device's memory.
  void fillScalars();
  /// Waits for whatever the caller must have from a device before the call returns.
  void finish(std::size_t part);
  /// Makes the call's new containers of what the parts have kept.
  void concatenate();
  /// Records that the outputs have been written, merges what several devices wrote, and throws if a user
  /// function has failed.
  void commit();
  /// Outputs are unspecified once a step has written to them and the call fails, but every reader must see
  /// the same values.
  void noteOutputsAfterFailure();

  /// Whether a host range that the call writes lies in the host memory of one of its own containers.
  [[nodiscard]] bool writesIntoInput() const { return writesIntoInput_; }
  [[nodiscard]] Workspace::Part& at(std::size_t part) const { return workspace_.parts[part]; }
  [[nodiscard]] Backend& backendOf(std::size_t part) const {
    return machine_.device(partition_.device(part));
  }
  [[nodiscard]] Holder holderOf(std::size_t part) const {
    return machine_.holderFor(partition_.device(part));
  }
  /// Allocates memory on a part's device that lasts until the call returns.
  std::byte* temporary(std::size_t part, std::size_t bytes, std::size_t align) {
    return workspace_.temporaries.emplace_back(backendOf(part), bytes, align).data();
  }

 private:
  void placeOperands();
  void spread(const Operand& operand);
  void placeContainer(const Operand& operand, std::size_t index);
  void placeSnapshot(const Operand& operand, std::size_t index);
  void placeHostRange(const Operand& operand, std::size_t index);
  void placeArgBlock();
  void placeTotalsAndFailureWords();
  void placeKept();
  void placeScalars();
  [[nodiscard]] std::byte* addressOf(const ScalarResult& scalar) const;
  std::byte* zeroedFailureWord(std::size_t part);
  void noteOutputs();
  template <class Visit> void forEachWrittenOnHost(const Visit& visit) const;

  const Call& call_;
  const Program& program_ = *call_.program;
  const Traits& traits_ = program_.traits;
  const Layout& layout_;
  const Plan& plan_;
  const Partition& partition_ = plan_.partition();
  std::size_t parts_ = partition_.parts();
  Registry& registry_;
  Machine& machine_ = registry_.machine();
  Mover& mover_ = registry_.mover();
  Workspace& workspace_ = machine_.deviceSet().workspace;
  InlineVector<BoundContainer, 8> bound_;
  /// The place among the temporaries of the first buffer for what is kept.
  std::size_t firstKept_ = 0;
  std::byte* total_ = nullptr;
  bool writesIntoInput_ = false;
};

}  // namespace skel::detail
