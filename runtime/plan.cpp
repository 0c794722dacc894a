#include "plan.hpp"

#include <skel/detail/storage.hpp>

#include <bit>

namespace skel::detail {
namespace {

std::uint8_t stepChunkShift(const Partition& partition, bool chunked, std::size_t threads) {
  if (!chunked)
    return static_cast<std::uint8_t>(std::min<std::size_t>(std::bit_width(partition.count() - 1), 63));
  // Threads need finer chunks than devices do. Any smaller power of two keeps the blocks' boundaries.
  const std::uint8_t least = partition.parts() > 1 ? leastChunkShift : 0;
  std::uint8_t shift = chunkShiftFor(partition.count(), partition.parts() * threads);
  // A chunk costs as much to start as a few hundred light elements do, which outweighs a perfect balance.
  if (threads > 1 && shift >= 8 && shift < 12) shift = std::min(shift + 2, 12);
  return std::clamp(shift, least, partition.chunkShift());
}

bool needsChunks(Pattern pattern, std::size_t devices, std::size_t threads) {
  if (isMap(pattern) || pattern == Pattern::filter) return false;
  return devices > 1 || (threads > 1 && !isScan(pattern));
}

bool overlapUnevenly(Range a, Range b) { return a != b && !intersection(a, b).empty(); }

}  // namespace

Workload workloadOf(const Call& call) {
  const Traits& traits = call.program->traits;
  // A function with no loop takes a short time that is known roughly, even where it is too long for a GPU to
  // unroll around. Most of a stencil's length is its way along the edges.
  const bool loops = traits.heavyElement && !traits.unrolls;
  Workload workload{
      loops || traits.heavyCombine || traits.pattern == Pattern::pairs || traits.pattern == Pattern::rows, 0};
  constexpr std::size_t bytesWorthOfArithmetic = 64;
  if (traits.pattern != Pattern::stencil && (traits.heavyElement || traits.busyElement))
    workload.bytesPerElement = bytesWorthOfArithmetic;
  for (const Operand& operand : call.operands) workload.bytesPerElement += operand.elementSize;
  return workload;
}

std::size_t threadsWorthUsing(Workload workload, std::size_t count, std::size_t available) {
  // Waking a thread takes about as long as streaming this much through the cache.
  constexpr std::size_t lightBytesPerThread = std::size_t{128} << 10;
  constexpr std::size_t heavyElementsPerThread = 8;
  constexpr std::size_t leastBytesPerElement = 4;
  if (available == 1) return 1;
  const std::size_t light =
      divideRoundingUp(lightBytesPerThread, std::max(workload.bytesPerElement, leastBytesPerElement));
  const std::size_t perThread = workload.heavy ? std::min(light, heavyElementsPerThread) : light;
  return std::clamp<std::size_t>(count / perThread, 1, available);
}

std::uint8_t relayChunkShift(Workload workload, std::size_t count, std::size_t threads) {
  // A chunk's inputs and results must stay in a core's second-level cache.
  constexpr std::size_t cachedBytes = std::size_t{128} << 10;
  constexpr std::size_t chunksPerThread = 4;
  const std::size_t cached = cachedBytes / std::max<std::size_t>(workload.bytesPerElement, 1);
  return static_cast<std::uint8_t>(std::bit_width(std::min(cached, count / (threads * chunksPerThread)) | 1) -
                                   1);
}

Plan::Plan(Pattern pattern, std::size_t count, Shares shares, std::size_t threads)
    : pattern_(pattern),
      partition_(count, shares),
      chunked_(needsChunks(pattern, partition_.parts(), threads)),
      chunkShift_(stepChunkShift(partition_, chunked_, threads)) {}

Range Plan::chunks(std::size_t device) const {
  return chunksOfElements(partition_.block(device), chunkShift_);
}

std::size_t Plan::chunkCount() const { return chunksOfElements({0, partition_.count()}, chunkShift_).size(); }

Step Plan::totalsStep(std::size_t device) const {
  return stepOver(StepKind::chunkTotals, partition_.block(device));
}

Step Plan::combineStep() const {
  return stepOver(isScan(pattern_) ? StepKind::prefixTotals : StepKind::reduceTotals, {0, chunkCount()});
}

Step Plan::mainStep(std::size_t device) const {
  if (isMap(pattern_)) return stepOver(StepKind::map, partition_.block(device));
  if (pattern_ == Pattern::filter) return stepOver(StepKind::filter, partition_.block(device));
  return stepOver(isScan(pattern_) ? StepKind::scan : StepKind::reduce, partition_.block(device));
}

Step Plan::stepOver(StepKind kind, Range range) const {
  return {.kind = kind, .chunkShift = chunkShift_, .first = range.begin, .count = range.size()};
}

Range hostAddresses(const Operand& operand, std::size_t count) {
  const void* const base = operand.storage != nullptr ? operand.storage->data_ : operand.host;
  if (base == nullptr) return {};
  const std::size_t skipped = operand.storage != nullptr ? operand.first : 0;
  return Range{skipped * operand.elementSize, (skipped + count) * operand.elementSize}.shifted(
      reinterpret_cast<std::uintptr_t>(base));
}

bool isOverwritten(const Operand& input, const Call& call) {
  if (input.access != Access::read) return false;
  const Range elements{0, call.count};
  return std::ranges::any_of(call.operands, [&](const Operand& output) {
    if (!writes(output.access)) return false;
    if (input.storage != nullptr && output.storage != nullptr) {
      return input.storage == output.storage &&
             overlapUnevenly(elements.shifted(input.first), elements.shifted(output.first));
    }
    return overlapUnevenly(hostAddresses(input, call.count), hostAddresses(output, call.count));
  });
}

}  // namespace skel::detail
