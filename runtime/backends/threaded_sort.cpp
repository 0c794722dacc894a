#include "backends/threaded_sort.hpp"

#include "plan/partition.hpp"

#include <bit>

namespace skel::detail {
namespace {

class ThreadedSort {
 public:
  ThreadedSort(const Call& call, const Step& step, std::size_t threads, const OnEachThread& onEachThread)
      : program_(*call.program), step_(step), layout_(call), threads_(threads), onEachThread_(onEachThread) {}

  void sort() {
    const bool endsInSpare = std::bit_width(threads_ - 1) % 2 != 0;
    Columns sorted = endsInSpare ? whole_.spare : whole_.to;
    Columns other = endsInSpare ? whole_.to : whole_.spare;
    for (std::size_t thread = 0; thread < threads_; ++thread) {
      const Range own = evenShare(step_.count, threads_, thread);
      pieces_.push_back({own.size(),
                         {.from = layout_.at(whole_.from, own.begin),
                          .to = layout_.at(sorted, own.begin),
                          .spare = layout_.at(other, own.begin)}});
    }
    runPieces(StepKind::sort);

    for (std::size_t span = 1; span < threads_; span *= 2, std::swap(sorted, other)) {
      for (std::size_t first = 0; first < threads_; first += 2 * span) {
        const Range left{startOf(first), startOf(first + span)};
        splitMerge(sorted, left, {left.end, startOf(first + 2 * span)}, other,
                   std::min(2 * span, threads_ - first));
      }
      runPieces(StepKind::merge);
    }
  }

  void merge() {
    splitMerge(whole_.from, {0, whole_.length}, Range{whole_.length, step_.count}.shifted(whole_.gap),
               whole_.to, threads_);
    runPieces(StepKind::merge);
  }

 private:
  struct Piece {
    std::size_t count;
    SortStep sort;
  };

  [[nodiscard]] std::size_t startOf(std::size_t thread) const {
    return thread < threads_ ? evenShare(step_.count, threads_, thread).begin : step_.count;
  }

  /// Whether an element of a left run comes before one of a right run.
  [[nodiscard]] bool comesFirst(Columns from, std::size_t left, std::size_t right) const {
    std::uint64_t rank = 0;
    const SortStep question{.from = layout_.at(from, left),
                            .length = 1,
                            .pivots = layout_.at(from, right).keys,
                            .positions = &rank};
    program_.host(asSortStep(step_, StepKind::rank, 1, question));
    return rank != 0;
  }

  /// Each piece starts where the last has ended, so none is lost if the comparison is no order.
  void splitMerge(Columns from, Range left, Range right, Columns to, std::size_t pieces) {
    const std::size_t count = left.size() + right.size();
    to = layout_.at(to, left.begin);
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const Range results = evenShare(count, pieces, piece);
      const std::size_t size = results.size();
      std::size_t taken = size - std::min(size, right.size());
      for (std::size_t most = std::min(size, left.size()); taken < most;) {
        const std::size_t middle = (taken + most) / 2;
        if (comesFirst(from, left.begin + middle, right.begin + size - 1 - middle)) {
          taken = middle + 1;
        } else {
          most = middle;
        }
      }
      pieces_.push_back({size,
                         {.from = layout_.at(from, left.begin),
                          .to = layout_.at(to, results.begin),
                          .length = taken,
                          .gap = right.begin - left.begin - taken}});
      left.begin += taken;
      right.begin += size - taken;
    }
  }

  void runPieces(StepKind kind) {
    onEachThread_([&](std::size_t thread, const Step& own) {
      program_.host(asSortStep(own, kind, pieces_[thread].count, pieces_[thread].sort));
    });
    pieces_.clear();
  }

  const Program& program_;
  const Step& step_;
  const SortStep& whole_ = *step_.sort;
  SortLayout layout_;
  std::size_t threads_;
  const OnEachThread& onEachThread_;
  /// What each thread does next.
  std::vector<Piece> pieces_;
};

}  // namespace

void sortOnThreads(const Call& call, const Step& step, std::size_t threads,
                   const OnEachThread& onEachThread) {
  ThreadedSort work(call, step, threads, onEachThread);
  step.kind == StepKind::sort ? work.sort() : work.merge();
}

}  // namespace skel::detail
