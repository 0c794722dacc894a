#include "plan/plan.hpp"

#include <skel/detail/storage/storage.hpp>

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

/// The threads of one device share a scan or a sort among themselves (backends/), so it needs no split.
bool isSplit(ScheduleKind kind, std::size_t devices, std::size_t threads) {
  return devices > 1 || (threads > 1 && kind != ScheduleKind::scan && kind != ScheduleKind::sort);
}

std::byte* advanced(void* address, std::size_t bytes) {
  return address == nullptr ? nullptr : static_cast<std::byte*>(address) + bytes;
}

}  // namespace

Workload workloadOf(const Call& call) {
  const Traits& traits = call.program->traits;
  // A function with no loop takes a short time that is known roughly, even where it is too long for a GPU to
  // unroll around.
  const bool loops = traits.heavyElement && !traits.unrolls;
  Workload workload{loops || traits.heavyCombine || call.program->cost == ElementCost::heavy, 0};
  // Heavy work is cut into many small pieces, each of which would compute its own margin.
  if (call.margin.count != 0) workload.heavy = false;
  constexpr std::size_t bytesWorthOfArithmetic = 64;
  if (traits.heavyElement || traits.busyElement) workload.bytesPerElement = bytesWorthOfArithmetic;
  for (const Operand& operand : call.operands) workload.bytesPerElement += operand.elementSize;
  for (const Binding& binding : call.bindings) workload.bytesPerElement += binding.elements.elementSize;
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

Step partOfStep(const Call& call, Step step, Range elements, std::span<void*> addresses) {
  const std::span<void*> operands = addresses.first(call.operands.size());
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    operands[operand] = advanced(step.operands[operand], elements.begin * call.operands[operand].elementSize);
  }
  const std::size_t totalsSkipped = (elements.begin >> step.chunkShift) * call.program->accumulatorSize;
  if (step.kind == StepKind::chunkTotals) step.out = advanced(step.out, totalsSkipped);
  if (step.kind == StepKind::scan) step.out = operands.back();
  step.totals = advanced(step.totals, totalsSkipped);
  const std::span<void*> kept = addresses.subspan(operands.size(), step.keptCount);
  for (std::size_t k = 0; k < kept.size(); ++k)
    kept[k] = advanced(step.kept[k], elements.begin * call.kept[k]->elementSize());
  step.kept = kept.data();
  step.operands = operands.data();
  step.first += elements.begin;
  step.count = elements.size();
  return step;
}

Plan::Plan(ScheduleKind kind, Partition partition, std::size_t threads)
    : partition_(std::move(partition)),
      schedule_(scheduleFor(kind, isSplit(kind, partition_.parts(), threads))),
      chunkShift_(stepChunkShift(partition_, hasTotals(schedule_), threads)) {}

Range Plan::chunks(std::size_t part) const { return chunksOfElements(partition_.block(part), chunkShift_); }

std::size_t Plan::chunkCount() const { return chunksOfElements({0, partition_.count()}, chunkShift_).size(); }

Step Plan::step(const Phase& phase, std::size_t part) const {
  const bool readsTotals = phase.runsOnFirst() && hasTotals(schedule_);
  const Range range = readsTotals ? Range{0, chunkCount()} : partition_.block(part);
  return {.kind = phase.step, .chunkShift = chunkShift_, .first = range.begin, .count = range.size()};
}

}  // namespace skel::detail
