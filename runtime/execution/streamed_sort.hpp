// The phases of a sort that does not fit its devices. They sort chunks, which wait in host memory. The host
// then cuts groups of those runs into pieces that make one chunk of their merge, and the devices merge the
// pieces.
#pragma once

#include "execution/lane.hpp"
#include "plan/cuts.hpp"

namespace skel::detail {

class StreamedSort {
 public:
  /// Calls `work(lane, number, elements)` for each chunk.
  using ForEachChunk = std::function<void(const std::function<void(Lane&, std::size_t, Range)>& work)>;

  StreamedSort(const Call& call, const HostSide& host, std::uint8_t chunkShift, ForEachChunk forEachChunk);

  void sortOnEach();
  void mergeAcross();
  /// Zero, or the code of a check that has failed on the host.
  [[nodiscard]] std::uint32_t failure() const { return failure_; }

 private:
  /// A pass merges this many runs, as a shift. The host's work to cut them grows with its square.
  static constexpr unsigned fanInShift = 4;

  /// Where the runs are once a number of passes are done. The last ends in the output.
  [[nodiscard]] Columns runsAfter(unsigned passes) const {
    return (passes_ - passes) % 2 == 0 ? output_ : other_;
  }
  /// Adds the pieces for each chunk of a group of runs, each of which has 2^runShift elements.
  void cut(Columns runs, Range group, unsigned runShift, Pieces& pieces);

  const Call& call_;
  const HostSide& host_;
  std::uint8_t chunkShift_;
  ForEachChunk forEachChunk_;
  SortLayout layout_{call_};
  unsigned passes_;
  Columns output_;
  HostBytes otherMemory_;
  Columns other_;
  /// It points to the host's copies of the captured containers.
  HostBytes argBlock_;
  std::uint32_t failure_ = 0;
};

}  // namespace skel::detail
