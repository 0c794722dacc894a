#include "execution/resident_sort.hpp"

namespace skel::detail {
namespace {

std::vector<std::size_t> lengthsOf(const Partition& partition) {
  std::vector<std::size_t> lengths(partition.parts());
  for (std::size_t part = 0; part < lengths.size(); ++part) lengths[part] = partition.block(part).size();
  return lengths;
}

/// More pivots save rounds, but every device receives them all, and the host reads each one's rank in each
/// run.
std::size_t pivotsFor(const Partition& partition) {
  constexpr std::size_t elementsPerPivot = 1024;
  constexpr std::size_t most = 4096;
  return std::min(partition.count() / partition.parts() / elementsPerPivot, most);
}

}  // namespace

ResidentSort::ResidentSort(const Call& call, const Plan& plan, CallData& data, Registry& registry,
                           ForEachPart forEachPart)
    : call_(call),
      partition_(plan.partition()),
      data_(data),
      registry_(registry),
      forEachPart_(std::move(forEachPart)),
      lengths_(lengthsOf(partition_)),
      search_(lengths_, lengths_, pivotsFor(partition_)) {
  const std::size_t pivots = search_.mostPivots();
  for (std::size_t part = 0; part < lengths_.size(); ++part) {
    const Step step = data.step(plan.schedule().front(), part);
    const auto allocate = [&](std::size_t bytes) { return data.temporary(part, bytes, layout_.align()); };
    SortStep sort =
        layout_.sorting(layout_.inputs(step.operands), layout_.outputs(step.operands), step.count, allocate);
    const auto prepare = [&](StepKind kind, std::size_t count) {
      data.backendOf(part).prepare(call, asSortStep(step, kind, count, sort));
    };
    prepare(StepKind::sort, step.count);
    if (pivots != 0) {
      sort.pivots = allocate(pivots * layout_.keys().elementSize);
      sort.positions = reinterpret_cast<std::uint64_t*>(allocate(pivots * sizeof(std::uint64_t)));
      prepare(StepKind::sample, pivots);
      prepare(StepKind::rank, pivots);
      prepare(StepKind::merge, step.count);
    }
    parts_.push_back({step, sort});
  }
}

void ResidentSort::run(std::size_t part, StepKind kind, std::size_t count, const SortStep& sort) const {
  data_.aroundStep(part, false, [&] {
    registry_.machine().run(partition_.device(part), call_, asSortStep(parts_[part].step, kind, count, sort));
  });
}

void ResidentSort::sortOnEach() {
  forEachPart_([&](std::size_t part) { run(part, StepKind::sort, lengths_[part], parts_[part].sort); });
}

void ResidentSort::mergeAcross() {
  const Pieces pieces = search_.run([&](Pivots& pivots) { rank(pivots); });
  exchange(pieces);
  forEachPart_([&](std::size_t part) {
    const auto runHere = [&](auto... step) { run(part, step...); };
    std::vector<std::size_t> lengths;
    for (const Range piece : pieces[part]) lengths.push_back(piece.size());
    const SortStep& own = parts_[part].sort;
    if (layout_.mergeAll(std::move(lengths), own.spare, own.to, runHere) == own.spare)
      run(part, StepKind::merge, lengths_[part], {.from = own.spare, .to = own.to, .length = lengths_[part]});
  });
}

void ResidentSort::rank(Pivots& pivots) const {
  const std::size_t count = pivots.positions.size();
  const auto stepOnRun = [&](std::size_t part) {
    const SortStep& own = parts_[part].sort;
    return SortStep{.from = own.to,
                    .length = lengths_[part],
                    .pivots = own.pivots,
                    .positions = own.positions,
                    .earlierPivots = pivots.ofRun[part].begin};
  };
  forEachPart_([&](std::size_t part) {
    const Range own = pivots.ofRun[part];
    if (own.empty()) return;
    SortStep sample = stepOnRun(part);
    sample.pivots += own.begin * layout_.keys().elementSize;
    data_.backendOf(part).upload(reinterpret_cast<std::byte*>(sample.positions),
                                 reinterpret_cast<const std::byte*>(&pivots.positions[own.begin]),
                                 own.size() * sizeof(std::uint64_t));
    run(part, StepKind::sample, own.size(), sample);
  });
  sharePivots(pivots);
  forEachPart_([&](std::size_t part) { run(part, StepKind::rank, count, stepOnRun(part)); });
  forEachPart_([&](std::size_t part) {
    data_.backendOf(part).download(reinterpret_cast<std::byte*>(pivots.ranksIn(part)),
                                   reinterpret_cast<const std::byte*>(parts_[part].sort.positions),
                                   count * sizeof(std::uint64_t));
  });
}

/// Through the first device, that takes two copies for each device, and not one for each pair.
void ResidentSort::sharePivots(const Pivots& pivots) const {
  const std::size_t size = layout_.keys().elementSize;
  const auto move = [&](std::size_t from, std::size_t to, Range range) {
    return Move{data_.holderOf(from),
                data_.holderOf(to),
                parts_[to].sort.pivots + range.begin * size,
                parts_[from].sort.pivots + range.begin * size,
                range.size(),
                size};
  };
  Moves gathering;
  Moves spreading;
  for (std::size_t part = 1; part < parts_.size(); ++part) {
    if (!pivots.ofRun[part].empty()) gathering.push_back(move(part, 0, pivots.ofRun[part]));
    spreading.push_back(move(0, part, {0, pivots.positions.size()}));
  }
  registry_.mover().execute(gathering);
  registry_.mover().execute(spreading);
}

void ResidentSort::exchange(const Pieces& pieces) const {
  Moves moves;
  for (std::size_t to = 0; to < parts_.size(); ++to) {
    Columns target = parts_[to].sort.spare;
    for (std::size_t from = 0; from < parts_.size(); ++from) {
      const Range piece = pieces[to][from];
      if (piece.empty()) continue;
      layout_.forEachColumn(
          target, layout_.at(parts_[from].sort.to, piece.begin),
          [&](std::byte* into, const std::byte* source, std::size_t size) {
            moves.push_back({data_.holderOf(from), data_.holderOf(to), into, source, piece.size(), size});
          });
      target = layout_.at(target, piece.size());
    }
  }
  registry_.mover().execute(moves);
}

}  // namespace skel::detail
