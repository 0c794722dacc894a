// Finds where sorted runs must be cut so that each share of their merge has exactly the elements that it
// should.
//
// Each cut is known to lie in a window of its run. A round picks a few pivots from every window, learns where
// each belongs in every run, and so its place in the merge. That narrows the windows of all runs. Only
// positions reach the host, and equal keys count as ordered by their runs, which keeps a sort stable.
#pragma once

#include "support/range.hpp"

#include <functional>
#include <span>
#include <vector>

namespace skel::detail {

/// One round's question, and room for its answer.
struct Pivots {
  /// Of each pivot in its own run. Those of a run follow each other.
  std::vector<std::uint64_t> positions;
  std::vector<Range> ofRun;
  /// How many elements of a run come before each pivot. A run's answers about its own are not looked at.
  std::vector<std::uint64_t> ranks;

  [[nodiscard]] std::uint64_t* ranksIn(std::size_t run) { return ranks.data() + run * positions.size(); }
};

/// For each share, the piece of each run that goes to it.
using Pieces = std::vector<std::vector<Range>>;

class CutSearch {
 public:
  /// The shares' sizes add up to the runs' lengths. A round has about `pivots`, but one for each window at
  /// least.
  CutSearch(std::span<const std::size_t> lengths, std::span<const std::size_t> shares, std::size_t pivots);

  [[nodiscard]] std::size_t mostPivots() const { return perWindow_ * windows_.size(); }

  /// `rank` fills in the ranks. Whatever it answers, the pieces cover the runs once and have the shares'
  /// sizes.
  Pieces run(const std::function<void(Pivots&)>& rank);

 private:
  [[nodiscard]] Range& window(std::size_t cut, std::size_t run) {
    return windows_[cut * lengths_.size() + run];
  }
  void choosePivots();
  void narrow(std::size_t pivot, std::size_t ownRun);
  [[nodiscard]] Pieces pieces();

  std::vector<std::size_t> lengths_;
  /// Where each share ends in the merge.
  std::vector<std::size_t> ends_;
  /// The elements that are not yet known to lie before or after a cut.
  std::vector<Range> windows_;
  std::size_t perWindow_;
  Pivots pivots_;
  std::vector<std::size_t> cutOfPivot_;
};

}  // namespace skel::detail
