#include "plan/cuts.hpp"

#include <numeric>

namespace skel::detail {

CutSearch::CutSearch(std::span<const std::size_t> lengths, std::span<const std::size_t> shares,
                     std::size_t pivots)
    : lengths_(lengths.begin(), lengths.end()), ends_(shares.size()) {
  std::partial_sum(shares.begin(), shares.end(), ends_.begin());
  for (std::size_t cut = 0; cut + 1 < ends_.size(); ++cut) {
    for (const std::size_t length : lengths) windows_.push_back({0, length});
  }
  perWindow_ = std::max<std::size_t>(pivots / std::max<std::size_t>(windows_.size(), 1), 1);
}

Pieces CutSearch::run(const std::function<void(Pivots&)>& rank) {
  for (choosePivots(); !pivots_.positions.empty(); choosePivots()) {
    rank(pivots_);
    for (std::size_t run = 0; run < lengths_.size(); ++run) {
      for (std::size_t pivot = pivots_.ofRun[run].begin; pivot < pivots_.ofRun[run].end; ++pivot)
        narrow(pivot, run);
    }
  }
  return pieces();
}

void CutSearch::choosePivots() {
  pivots_.positions.clear();
  pivots_.ofRun.clear();
  cutOfPivot_.clear();
  for (std::size_t run = 0; run < lengths_.size(); ++run) {
    const std::size_t first = pivots_.positions.size();
    for (std::size_t cut = 0; cut + 1 < ends_.size(); ++cut) {
      const Range open = window(cut, run);
      const std::size_t count = std::min(perWindow_, open.size());
      for (std::size_t k = 0; k < count; ++k) {
        // Each run starts at another point of the stride, or runs that are alike would all ask the same.
        const std::size_t step = k * (lengths_.size() + 1) + run + 1;
        pivots_.positions.push_back(open.begin + open.size() * step / (count * (lengths_.size() + 1)));
        cutOfPivot_.push_back(cut);
      }
    }
    pivots_.ofRun.push_back({first, pivots_.positions.size()});
  }
  pivots_.ranks.resize(lengths_.size() * pivots_.positions.size());
}

void CutSearch::narrow(std::size_t pivot, std::size_t ownRun) {
  const std::size_t cut = cutOfPivot_[pivot];
  const std::size_t position = pivots_.positions[pivot];
  if (!window(cut, ownRun).contains({position, position + 1})) return;
  pivots_.ranksIn(ownRun)[pivot] = position;
  std::size_t place = 0;
  for (std::size_t run = 0; run < lengths_.size(); ++run) place += pivots_.ranksIn(run)[pivot];
  const bool isBeforeCut = place < ends_[cut];
  if (isBeforeCut) ++pivots_.ranksIn(ownRun)[pivot];
  for (std::size_t run = 0; run < lengths_.size(); ++run) {
    Range& open = window(cut, run);
    (isBeforeCut ? open.begin : open.end) =
        std::clamp<std::size_t>(pivots_.ranksIn(run)[pivot], open.begin, open.end);
  }
}

Pieces CutSearch::pieces() {
  Pieces all;
  std::vector<Range> pieces(lengths_.size());
  for (std::size_t cut = 0; cut < ends_.size(); ++cut) {
    // If the comparison is an order, the cuts that were found already fill the share.
    std::size_t room = ends_[cut] - (cut == 0 ? 0 : ends_[cut - 1]);
    const auto extend = [&](Range& piece, std::size_t end) {
      const std::size_t added = std::min(room, end - std::min(end, piece.end));
      piece.end += added;
      room -= added;
    };
    for (std::size_t run = 0; run < pieces.size(); ++run) {
      pieces[run].begin = pieces[run].end;
      if (cut + 1 < ends_.size()) extend(pieces[run], window(cut, run).begin);
    }
    for (std::size_t run = 0; run < pieces.size(); ++run) extend(pieces[run], lengths_[run]);
    all.push_back(pieces);
  }
  return all;
}

}  // namespace skel::detail
