// The phases of a sort whose data fits its devices. Each sorts its block into the output. The devices then
// find the exact cuts, send each piece straight to the device whose block of the result it belongs to, and
// merge.
#pragma once

#include "execution/call_data.hpp"
#include "plan/cuts.hpp"
#include "plan/sort_layout.hpp"

namespace skel::detail {

class ResidentSort {
 public:
  /// Calls `task(part)` for every part, on the thread that drives its device.
  using ForEachPart = std::function<void(const std::function<void(std::size_t)>& task)>;

  /// Acquires all that the phases need. `data` has been placed. Throws OutOfMemory.
  ResidentSort(const Call& call, const Plan& plan, CallData& data, Registry& registry,
               ForEachPart forEachPart);

  void sortOnEach();
  /// It needs the machine locked.
  void mergeAcross();

 private:
  struct Part {
    /// Any step of this part, with its argument block.
    Step step;
    /// It has the memory for pivots too.
    SortStep sort;
  };

  void run(std::size_t part, StepKind kind, std::size_t count, const SortStep& sort) const;
  void rank(Pivots& pivots) const;
  void sharePivots(const Pivots& pivots) const;
  void exchange(const Pieces& pieces) const;

  const Call& call_;
  const Partition& partition_;
  CallData& data_;
  Registry& registry_;
  ForEachPart forEachPart_;
  SortLayout layout_{call_};
  std::vector<std::size_t> lengths_;
  CutSearch search_;
  std::vector<Part> parts_;
};

}  // namespace skel::detail
