#include "execution/streamed_sort.hpp"

#include "plan/argument_block.hpp"
#include "plan/partition.hpp"

#include <bit>

namespace skel::detail {
namespace {

/// The lengths of the aligned runs of 2^shift elements that `count` make.
std::vector<std::size_t> lengthsOf(std::size_t count, unsigned shift) {
  std::vector<std::size_t> lengths(((count - 1) >> shift) + 1, std::size_t{1} << shift);
  lengths.back() = count - ((lengths.size() - 1) << shift);
  return lengths;
}

}  // namespace

StreamedSort::StreamedSort(const Call& call, const HostSide& host, std::uint8_t chunkShift,
                           ForEachChunk forEachChunk)
    : call_(call),
      host_(host),
      chunkShift_(chunkShift),
      forEachChunk_(std::move(forEachChunk)),
      passes_(divideRoundingUp(std::bit_width((call.count - 1) >> chunkShift), fanInShift)),
      output_(layout_.outputs(host.operands.data())),
      otherMemory_(layout_.bytesFor(call.count), layout_.align()),
      other_(layout_.columnsIn(otherMemory_.get(), call.count)),
      argBlock_(host.argBlock.size(), call.program->traits.argBlockAlign) {
  std::ranges::copy(host.argBlock, argBlock_.get());
  for (std::size_t k = 0; k < call.bindings.size(); ++k)
    pointAt(call.bindings[k], argBlock_.get(), host.bindings[k], nullptr);
  relocate(*call.program, argBlock_.get(), argBlock_.get());
}

void StreamedSort::sortOnEach() {
  forEachChunk_([&](Lane& lane, std::size_t /*chunk*/, Range elements) {
    lane.sort(StepKind::sort, layout_.inputs(host_.operands.data()), {&elements, 1}, runsAfter(0), elements);
  });
}

void StreamedSort::mergeAcross() {
  for (unsigned pass = 0; pass < passes_; ++pass) {
    const unsigned runShift = chunkShift_ + pass * fanInShift;
    Pieces pieces;
    Range group;
    for (const std::size_t length : lengthsOf(call_.count, runShift + fanInShift)) {
      group = {group.end, group.end + length};
      cut(runsAfter(pass), group, runShift, pieces);
    }
    forEachChunk_([&](Lane& lane, std::size_t chunk, Range elements) {
      lane.sort(StepKind::merge, runsAfter(pass), pieces[chunk], runsAfter(pass + 1), elements);
    });
  }
}

void StreamedSort::cut(Columns runs, Range group, unsigned runShift, Pieces& pieces) {
  const std::vector<std::size_t> lengths = lengthsOf(group.size(), runShift);
  const auto startOf = [&](std::size_t run) { return group.begin + (run << runShift); };
  // Rounds cost nothing here, and fewer pivots mean fewer comparisons in all.
  CutSearch search(lengths, lengthsOf(group.size(), chunkShift_), 0);
  const Operand& keys = layout_.keys();
  const HostBytes memory(search.mostPivots() * keys.elementSize + 1, keys.elementAlign);
  const Step onHost{.argBlock = argBlock_.get(), .failure = &failure_, .uniform = argBlock_.get()};
  const auto rank = [&](Pivots& pivots) {
    for (std::size_t run = 0; run < lengths.size(); ++run) {
      for (std::size_t pivot = pivots.ofRun[run].begin; pivot < pivots.ofRun[run].end; ++pivot) {
        std::memcpy(memory.get() + pivot * keys.elementSize,
                    layout_.at(runs, startOf(run) + pivots.positions[pivot]).keys, keys.elementSize);
      }
    }
    for (std::size_t run = 0; run < lengths.size(); ++run) {
      const SortStep question{.from = layout_.at(runs, startOf(run)),
                              .length = lengths[run],
                              .pivots = memory.get(),
                              .positions = pivots.ranksIn(run),
                              .earlierPivots = pivots.ofRun[run].begin};
      call_.program->host(asSortStep(onHost, StepKind::rank, pivots.positions.size(), question));
    }
  };
  for (std::vector<Range>& ofChunk : search.run(rank)) {
    for (std::size_t run = 0; run < lengths.size(); ++run) ofChunk[run] = ofChunk[run].shifted(startOf(run));
    pieces.push_back(std::move(ofChunk));
  }
}

}  // namespace skel::detail
