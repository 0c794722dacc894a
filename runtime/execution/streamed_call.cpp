// Interprets a schedule for a call that does not fit its devices. Its elements stay on the host and pass
// through the devices in chunks. Each is a whole subtree of the fixed tree, which keeps the results' bits.
#include "execution/execute.hpp"
#include "execution/streamed_sort.hpp"
#include "memory/placement.hpp"
#include "memory/shadow.hpp"
#include "plan/argument_block.hpp"
#include "plan/operands.hpp"
#include "plan/plan.hpp"

#include <bit>
#include <deque>

namespace skel::detail {
namespace {

/// Large enough that starting a chunk costs next to nothing, and small enough that the first and last, which
/// overlap nothing, are soon over.
constexpr std::size_t preferredChunkBytes = std::size_t{64} << 20;
/// Each chunk of a sort is a run to merge, and many runs need more passes.
constexpr std::size_t preferredSortChunkBytes = std::size_t{4} << 30;

class StreamedCall {
 public:
  StreamedCall(const Call& call, Shares shares, Registry& registry)
      : call_(call), program_(*call.program), shares_(shares), registry_(registry) {}

  void run() {
    bringToHost();
    for (const Share share : shares_)
      registry_.evict(share.device, SIZE_MAX, [](const Placement& /*placement*/) { return false; });
    openLanes();
    for (Lane& lane : lanes_) lane.start();
    if (hasTotals(schedule_)) totals_.resize(chunks_ * program_.accumulatorSize);
    if (sorts()) sort_.emplace(call_, host_, chunkShift_, [this](const auto& work) { forEachChunk(work); });

    std::string failure;
    try {
      for (const Phase& phase : schedule_) runPhase(phase);
      if (sort_ && sort_->failure() != 0) failure = describeFailure(program_, sort_->failure());
      for (Lane& lane : lanes_) {
        std::string own = lane.finish();
        if (failure.empty()) failure = std::move(own);
      }
    } catch (...) {
      // The outputs are unspecified once a chunk has come back, but every reader must see the same values.
      if (std::ranges::any_of(lanes_, &Lane::hasWritten)) noteOutputs();
      throw;
    }
    noteOutputs();
    if (!call_.isAuxiliary) registry_.countPass();
    if (!failure.empty()) throw Error(failure);
  }

 private:
  [[nodiscard]] bool sorts() const { return program_.schedule == ScheduleKind::sort; }
  [[nodiscard]] std::byte* totalOf(std::size_t chunk) {
    return totals_.empty() ? nullptr : &totals_[chunk * program_.accumulatorSize];
  }

  void bringToHost() {
    // Whether one overlaps another depends on their host memory, so they all get it first.
    for (const Operand& operand : call_.operands) host_.operands.push_back(bringToHost(operand, call_.count));
    for (const Binding& binding : call_.bindings)
      host_.bindings.push_back(bringToHost(binding.elements, binding.count));
    for (const ScalarResult& scalar : call_.scalars) bringToHost(scalar.element, 1);
    for (std::size_t k = 0; k < call_.operands.size(); ++k) {
      if (isOverwritten(call_.operands[k], call_))
        copyAside(host_.operands[k], call_.count * call_.operands[k].elementSize);
    }
    for (std::size_t k = 0; k < call_.bindings.size(); ++k) {
      const Binding& binding = call_.bindings[k];
      if (isOverwritten(binding, call_))
        copyAside(host_.bindings[k], binding.count * binding.elements.elementSize);
    }
    host_.argBlock.reserve(1);
    host_.argBlock.resize(program_.traits.argBlockSize);
    writeArgBlock(call_, host_.argBlock.data());
  }

  std::byte* bringToHost(const Operand& operand, std::size_t count) {
    if (operand.storage == nullptr || count == 0) return static_cast<std::byte*>(operand.host);
    Placement& placement = registry_.placementOf(*operand.storage);
    const Range range = Range{0, count}.shifted(operand.first);
    placement.makeRoom(*operand.storage, Holder::host, range);
    if (reads(operand.access)) placement.fetch(*operand.storage, Holder::host, range);
    return placement.address(*operand.storage, Holder::host, range.begin);
  }

  void copyAside(std::byte*& elements, std::size_t bytes) {
    elements = static_cast<std::byte*>(std::memcpy(copies_.emplace_back(bytes, 1).get(), elements, bytes));
  }

  void noteOutputs() {
    if (call_.hasWritten != nullptr) *call_.hasWritten = true;
    forEachDataUsed(call_, [&](const Operand& output, std::size_t count) {
      if (output.storage == nullptr || !writes(output.access) || count == 0) return;
      registry_.placementOf(*output.storage)
          .noteWritten(*output.storage, Holder::host, Range{0, count}.shifted(output.first));
    });
  }

  /// Takes the largest chunks that fit.
  void openLanes() {
    std::size_t elementBytes = 0;
    for (const Storage* const kept : call_.kept) elementBytes += kept->elementSize();
    for (const Operand& operand : call_.operands) elementBytes += operand.elementSize;
    for (const Binding& binding : call_.bindings) {
      if (binding.extent.kind == Extent::Kind::scaled)
        elementBytes +=
            divideRoundingUp(binding.extent.factor * binding.elements.elementSize, binding.extent.divisor);
      if (canNarrow(binding)) elementBytes += binding.count * binding.elements.elementSize / call_.count;
    }
    const std::size_t preferred = std::min(
        (sorts() ? preferredSortChunkBytes : preferredChunkBytes) / std::max<std::size_t>(elementBytes, 1),
        2 * call_.count - 1);
    const auto largest = static_cast<std::uint8_t>(std::bit_width(preferred | 1U) - 1);
    std::string reason;
    // A second queue is not worth tiny chunks.
    for (const bool overlaps : {true, false}) {
      constexpr int leastShiftToOverlap = 10;
      for (int shift = largest; shift >= (overlaps ? leastShiftToOverlap : 0); --shift) {
        if ((std::size_t{1} << shift) < std::min(2 * call_.margin.count, call_.count)) break;
        try {
          return openLanes(static_cast<std::uint8_t>(shift), overlaps);
        } catch (const OutOfMemory& error) {
          reason = error.what();
          lanes_.clear();
          totalsOnDevice_ = {};
        }
      }
    }
    if (call_.margin.count != 0) throw MarginTooWide();
    throw Error(reason + describeUnsplit());
  }

  void openLanes(std::uint8_t chunkShift, bool overlaps) {
    chunkShift_ = chunkShift;
    chunks_ = chunksOfElements({0, call_.count}, chunkShift).size();
    const ChunkFootprints& footprints =
        footprints_.try_emplace(chunkShift, call_, chunkShift, host_.operands, host_.bindings).first->second;
    // With one lane, what is scattered or accumulated needs no merging.
    const std::size_t most = footprints.interfere() ? 1 : chunks_;
    for (std::size_t k = 0; k < shares_.size() && lanes_.size() < most; ++k) {
      const std::size_t device = shares_[k].device;
      Backend& backend = machine_.device(device);
      if (backend.properties().inPlace) continue;
      const Lane& first =
          lanes_.emplace_back(call_, schedule_, host_, footprints, registry_, device, chunkShift, nullptr);
      if (lanes_.size() == 1 && hasTotals(schedule_))
        totalsOnDevice_ = Buffer(backend, chunks_ * program_.accumulatorSize, program_.accumulatorAlign);
      // A profiler follows one queue of each device.
      if (overlaps && lanes_.size() < most && machine_.profiler() == nullptr &&
          backend.secondQueue() != nullptr)
        lanes_.emplace_back(call_, schedule_, host_, footprints, registry_, device, chunkShift, &first);
    }
    for (const Phase& phase : schedule_) {
      if (phase.runsOnFirst()) lanes_.front().queue().prepare(call_, stepOnTotals(phase));
    }
  }

  [[nodiscard]] std::string describeUnsplit() const {
    std::string text = ", even for the smallest part of this call";
    for (std::size_t k = 0; k < call_.bindings.size(); ++k) {
      const Binding& binding = call_.bindings[k];
      std::size_t least = binding.count;
      for (const auto& [shift, footprints] : footprints_) least = std::min(least, footprints.mostNeeded(k));
      const std::size_t bytes = least * binding.elements.elementSize + shadowBytes(binding);
      text += std::string("; ") + binding.name + " needs " + std::to_string(bytes) + " bytes at once";
    }
    if (hasTotals(schedule_)) {
      text += "; one device also holds a total of " + std::to_string(program_.accumulatorSize) +
              " bytes for each part";
    }
    if (machine_.memoryLimit() != SIZE_MAX)
      text += "; SKEL_MEMORY_LIMIT is " + std::to_string(machine_.memoryLimit()) + " bytes";
    return text;
  }

  [[nodiscard]] Step stepOnTotals(const Phase& phase) {
    Step step = lanes_.front().stepOver(phase.step, {0, chunks_});
    step.totals = totalsOnDevice_.data();
    return step;
  }

  /// Calls `work(lane, number, elements)` for each chunk, on a thread for each lane.
  template <class Work> void forEachChunk(const Work& work) {
    machine_.deviceSet().threadPool.run(lanes_.size(), [&](std::size_t lane) {
      for (std::size_t chunk = lane; chunk < chunks_; chunk += lanes_.size())
        work(lanes_[lane], chunk, elementsOfChunks({chunk, chunk + 1}, chunkShift_, call_.count));
    });
  }

  void runPhase(const Phase& phase) {
    Lane& first = lanes_.front();
    switch (phase.kind) {
      case Phase::Kind::runOnEach:
        return forEachChunk([&](Lane& lane, std::size_t chunk, Range elements) {
          lane.run(phase, elements, totalOf(chunk));
        });
      case Phase::Kind::gatherTotals:
        return first.queue().upload(totalsOnDevice_.data(), totals_.data(), totals_.size());
      case Phase::Kind::runOnFirst: return machine_.run(first.device(), call_, stepOnTotals(phase));
      case Phase::Kind::handBack:
        return first.queue().download(totals_.data(), totalsOnDevice_.data(), totals_.size());
      case Phase::Kind::returnFromFirst: return returnTotal(phase);
      case Phase::Kind::selectOnEach:
        selected_.resize(chunks_);
        return forEachChunk([&](Lane& lane, std::size_t chunk, Range elements) {
          selected_[chunk] = lane.select(phase, elements, totalOf(chunk));
        });
      case Phase::Kind::concatenate:
        for (std::size_t k = 0; k < call_.kept.size(); ++k) concatenate(k);
        return;
      case Phase::Kind::sortOnEach: return sort_->sortOnEach();
      case Phase::Kind::mergeAcross: return sort_->mergeAcross();
    }
  }

  void returnTotal(const Phase& phase) {
    std::vector<std::byte> total(program_.accumulatorSize);
    machine_.reduce(lanes_.front().device(), call_, stepOnTotals(phase), total.data());
    if (call_.result != nullptr) std::memcpy(call_.result, total.data(), total.size());
    for (const auto& [element, offset] : call_.scalars)
      std::memcpy(element.storage->data_, &total[offset], element.elementSize);
  }

  void concatenate(std::size_t container) {
    Storage& kept = *call_.kept[container];
    std::size_t bytes = 0;
    for (const auto& ofChunk : selected_) bytes += ofChunk[container].size();
    kept.clear();
    std::byte* target = kept.overwrite(bytes / kept.elementSize());
    for (auto& ofChunk : selected_)
      target = std::ranges::copy(std::exchange(ofChunk[container], {}), target).out;
  }

  const Call& call_;
  const Program& program_;
  Schedule schedule_ = scheduleFor(program_.schedule, /*chunked=*/true);
  Shares shares_;
  Registry& registry_;
  Machine& machine_ = registry_.machine();
  HostSide host_;
  std::vector<HostBytes> copies_;
  /// For each chunk shift that has been tried.
  std::map<std::uint8_t, ChunkFootprints> footprints_;
  std::uint8_t chunkShift_ = 0;
  std::size_t chunks_ = 0;
  std::vector<std::byte> totals_;
  Buffer totalsOnDevice_;
  /// For each chunk and each new container, the elements that `selectOnEach` has produced.
  std::vector<std::vector<std::vector<std::byte>>> selected_;
  std::optional<StreamedSort> sort_;
  std::deque<Lane> lanes_;
};

}  // namespace

void runStreamed(const Call& call, Shares shares, Registry& registry) {
  StreamedCall(call, shares, registry).run();
}

}  // namespace skel::detail
