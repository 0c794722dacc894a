#include "streaming/streamed_call.hpp"

#include "data_used.hpp"
#include "extents.hpp"
#include "image.hpp"
#include "placement.hpp"
#include "plan.hpp"
#include "streaming/lane.hpp"

#include <bit>
#include <deque>

namespace skel::detail {
namespace {

/// Large enough that starting a chunk costs next to nothing, and small enough that the first and last, which
/// overlap nothing, are soon over.
constexpr std::size_t preferredChunkBytes = std::size_t{64} << 20;

class StreamedCall {
 public:
  StreamedCall(const Call& call, Shares shares, Machine& machine)
      : call_(call), program_(*call.program), shares_(shares), machine_(machine) {}

  void run() {
    bringToHost();
    for (const Share share : shares_)
      machine_.evict(share.device, SIZE_MAX, [](const Placement& /*placement*/) { return false; });
    openLanes();
    for (Lane& lane : lanes_) lane.start();

    std::uint32_t failure = 0;
    try {
      runPasses();
      for (Lane& lane : lanes_) {
        const std::uint32_t code = lane.finish();
        if (failure == 0) failure = code;
      }
    } catch (...) {
      // The outputs are unspecified once a chunk has come back, but every reader must see the same values.
      if (std::ranges::any_of(lanes_, &Lane::hasWritten)) noteOutputs();
      throw;
    }
    noteOutputs();
    machine_.countPass();
    reportFailure(program_, failure);
  }

 private:
  void bringToHost() {
    // Whether one overlaps another depends on their host memory, so they all get it first.
    for (const Operand& operand : call_.operands) host_.operands.push_back(bringToHost(operand, call_.count));
    for (const Binding& binding : call_.bindings)
      host_.bindings.push_back(bringToHost(binding.elements, binding.count));
    for (std::size_t k = 0; k < call_.operands.size(); ++k) {
      if (isOverwritten(call_.operands[k], call_))
        copyAside(host_.operands[k], call_.count * call_.operands[k].elementSize);
    }
    for (std::size_t k = 0; k < call_.bindings.size(); ++k) {
      const Binding& binding = call_.bindings[k];
      if (isOverwritten(binding, call_))
        copyAside(host_.bindings[k], binding.count * binding.elements.elementSize);
    }
    host_.image.reserve(1);
    host_.image.resize(program_.traits.imageSize);
    writeImage(call_, host_.image.data());
  }

  std::byte* bringToHost(const Operand& operand, std::size_t count) {
    if (operand.storage == nullptr || count == 0) return static_cast<std::byte*>(operand.host);
    Placement& placement = Placement::of(*operand.storage, machine_);
    const Range range = Range{0, count}.shifted(operand.first);
    placement.makeRoom(*operand.storage, Holder::host, range);
    if (reads(operand.access)) placement.fetch(*operand.storage, Holder::host, range);
    return placement.address(*operand.storage, Holder::host, range.begin);
  }

  void copyAside(std::byte*& elements, std::size_t bytes) {
    elements = static_cast<std::byte*>(std::memcpy(copies_.emplace_back(bytes, 1).get(), elements, bytes));
  }

  void noteOutputs() {
    forEachDataUsed(call_, [&](const Operand& output, std::size_t count) {
      if (output.storage == nullptr || !writes(output.access) || count == 0) return;
      Placement::of(*output.storage, machine_)
          .noteWritten(*output.storage, Holder::host, Range{0, count}.shifted(output.first));
    });
  }

  /// Takes the largest chunks that fit.
  void openLanes() {
    std::size_t elementBytes = call_.kept != nullptr ? call_.kept->elementSize() : 0;
    for (const Operand& operand : call_.operands) elementBytes += operand.elementSize;
    for (const Binding& binding : call_.bindings) {
      if (binding.extent.kind == Extent::Kind::scaled)
        elementBytes +=
            divideRoundingUp(binding.extent.factor * binding.elements.elementSize, binding.extent.divisor);
    }
    const std::size_t preferred =
        std::min(preferredChunkBytes / std::max<std::size_t>(elementBytes, 1), 2 * call_.count - 1);
    const auto largest = static_cast<std::uint8_t>(std::bit_width(preferred | 1U) - 1);
    std::string reason;
    // A second queue is not worth tiny chunks.
    for (const bool overlaps : {true, false}) {
      constexpr int leastShiftToOverlap = 10;
      for (int shift = largest; shift >= (overlaps ? leastShiftToOverlap : 0); --shift) {
        try {
          return openLanes(static_cast<std::uint8_t>(shift), overlaps);
        } catch (const OutOfMemory& error) {
          reason = error.what();
          lanes_.clear();
          totalsOnDevice_ = {};
        }
      }
    }
    throw Error(reason + describeUnsplit());
  }

  void openLanes(std::uint8_t chunkShift, bool overlaps) {
    chunkShift_ = chunkShift;
    chunks_ = chunksOfElements({0, call_.count}, chunkShift).size();
    // With one lane, what is scattered or accumulated needs no merging.
    const bool isAlone = std::ranges::any_of(call_.bindings, [](const Binding& binding) {
      return writes(binding.elements.access) &&
             (binding.extent.kind == Extent::Kind::whole || binding.shadowSlot != Binding::none);
    });
    const std::size_t most = isAlone ? 1 : chunks_;
    for (std::size_t k = 0; k < shares_.size() && lanes_.size() < most; ++k) {
      const std::size_t device = shares_[k].device;
      Backend& backend = machine_.device(device);
      if (backend.properties().inPlace) continue;
      const Lane& first = lanes_.emplace_back(call_, host_, machine_, device, chunkShift, nullptr);
      if (lanes_.size() == 1 && folds())
        totalsOnDevice_ = Buffer(backend, chunks_ * program_.accumulatorSize, program_.accumulatorAlign);
      // A recorder follows one queue of each device.
      if (overlaps && lanes_.size() < most && machine_.recorder() == nullptr &&
          backend.secondQueue() != nullptr)
        lanes_.emplace_back(call_, host_, machine_, device, chunkShift, &first);
    }
    if (folds()) lanes_.front().prepareToCombine(combining(), chunks_, totalsOnDevice_.data());
  }

  [[nodiscard]] std::string describeUnsplit() const {
    std::string text = ", even for the smallest part of this call";
    for (const Binding& binding : call_.bindings) {
      const std::size_t bytes = mostNeeded(binding, 1) * binding.elements.elementSize + shadowBytes(binding);
      text += std::string("; ") + binding.name + " needs " + std::to_string(bytes) + " bytes at once";
    }
    if (folds()) {
      text += "; one device also holds a total of " + std::to_string(program_.accumulatorSize) +
              " bytes for each part";
    }
    if (machine_.memoryLimit() != SIZE_MAX)
      text += "; SKEL_MEMORY_LIMIT is " + std::to_string(machine_.memoryLimit()) + " bytes";
    return text;
  }

  [[nodiscard]] bool folds() const {
    return program_.traits.pattern == Pattern::reduce || isScan(program_.traits.pattern);
  }
  [[nodiscard]] StepKind combining() const {
    return isScan(program_.traits.pattern) ? StepKind::prefixTotals : StepKind::reduceTotals;
  }

  /// Calls `work(lane, number, elements)` for each chunk, on a thread for each lane.
  template <class Work> void forEachChunk(const Work& work) {
    machine_.crew().team.run(lanes_.size(), [&](std::size_t lane) {
      for (std::size_t chunk = lane; chunk < chunks_; chunk += lanes_.size())
        work(lanes_[lane], chunk, elementsOfChunks({chunk, chunk + 1}, chunkShift_, call_.count));
    });
  }

  void runPasses() {
    if (call_.kept != nullptr) return filter();
    const std::size_t size = folds() ? program_.accumulatorSize : 0;
    std::vector<std::byte> totals(chunks_ * size);
    const auto runAll = [&](StepKind kind) {
      forEachChunk([&](Lane& lane, std::size_t chunk, Range elements) {
        lane.run(kind, elements, totals.data() + chunk * size);
      });
    };
    if (!folds()) return runAll(StepKind::map);
    runAll(StepKind::chunkTotals);
    lanes_.front().combine(combining(), totals, totalsOnDevice_.data());
    if (isScan(program_.traits.pattern)) runAll(StepKind::scan);
  }

  void filter() {
    std::vector<std::vector<std::byte>> runs(chunks_);
    forEachChunk([&](Lane& lane, std::size_t chunk, Range elements) { runs[chunk] = lane.filter(elements); });
    std::size_t bytes = 0;
    for (const std::vector<std::byte>& run : runs) bytes += run.size();
    call_.kept->clear();
    std::byte* target = call_.kept->overwrite(bytes / call_.kept->elementSize());
    for (std::vector<std::byte>& run : runs) target = std::ranges::copy(std::exchange(run, {}), target).out;
  }

  const Call& call_;
  const Program& program_;
  Shares shares_;
  Machine& machine_;
  HostSide host_;
  std::vector<HostBytes> copies_;
  std::uint8_t chunkShift_ = 0;
  std::size_t chunks_ = 0;
  Buffer totalsOnDevice_;
  std::deque<Lane> lanes_;
};

}  // namespace

void stream(const Call& call, Shares shares, Machine& machine) { StreamedCall(call, shares, machine).run(); }

}  // namespace skel::detail
