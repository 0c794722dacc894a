#include "execution/lane.hpp"

#include "memory/shadow.hpp"
#include "plan/argument_block.hpp"
#include "plan/operands.hpp"

#include <skel/detail/storage/storage.hpp>

namespace skel::detail {

Lane::Lane(const Call& call, Schedule schedule, const HostSide& host, const ChunkFootprints& footprints,
           Registry& registry, std::size_t device, std::uint8_t chunkShift, const Lane* first)
    : call_(call),
      program_(*call.program),
      host_(host),
      footprints_(footprints),
      registry_(registry),
      device_(device),
      chunkShift_(chunkShift),
      isFirst_(first == nullptr),
      queue_(isFirst_ ? machine_.device(device) : *machine_.device(device).secondQueue()),
      argBlock_(host.argBlock.size(), program_.traits.argBlockAlign) {
  const std::size_t count = std::min(std::size_t{1} << chunkShift, call.count);
  for (const Operand& operand : call.operands)
    operands_.push_back(allocate(count * operand.elementSize, operand.elementAlign));
  for (std::size_t k = 0; k < call.bindings.size(); ++k) {
    const Binding& binding = call.bindings[k];
    const Operand& elements = binding.elements;
    bindings_.push_back(
        first != nullptr && footprints.isWhole(k)
            ? first->bindings_[k]
            : allocate(footprints.mostNeeded(k) * elements.elementSize, elements.elementAlign));
    originals_.push_back(
        allocate(needsOriginal(binding) ? footprints.mostNeeded(k) * elements.elementSize : 0, 1));
    guards_.push_back(footprints.narrows(k) ? GuardedCopy::ifSimulated(queue_, binding) : nullptr);
    shadows_.push_back(allocate(shadowBytes(binding), alignof(std::uint32_t)));
  }
  const Traits& traits = program_.traits;
  std::ranges::copy(host.argBlock, argBlock_.get());
  if (traits.argBlockInMemory) argBlockOnDevice_ = allocate(traits.argBlockSize, traits.argBlockAlign);
  if (traits.mayFail) failure_ = allocate(sizeof(std::uint32_t), alignof(std::uint32_t));
  for (const Storage* const kept : call.kept)
    kept_.push_back(allocate(count * kept->elementSize(), kept->elementAlign()));
  if (hasTotals(schedule)) accumulator_ = allocate(program_.accumulatorSize, program_.accumulatorAlign);
  if (program_.schedule == ScheduleKind::sort) {
    const SortLayout layout(call);
    sort_ = layout.sorting(layout.inputs(operands_.data()), layout.outputs(operands_.data()), count,
                           [&](std::size_t bytes) { return allocate(bytes, layout.align()); });
  }
  for (const Phase& phase : schedule) {
    if (phase.runsOnEach() || program_.schedule == ScheduleKind::sort)
      queue_.prepare(call, stepOver(phase.step, {0, count}));
  }
}

Lane::~Lane() {
  try {
    // The buffers go back to the first queue's pool, which knows nothing of the second's work.
    if (!isFirst_) queue_.wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of a lost device reports it.
  }
}

std::byte* Lane::allocate(std::size_t bytes, std::size_t align) {
  return bytes == 0 ? nullptr : buffers_.emplace_back(machine_.device(device_), bytes, align).data();
}

void Lane::start() {
  constexpr std::byte zero{0};
  if (failure_ != nullptr) queue_.fill(failure_, sizeof(std::uint32_t), &zero, 1);
  if (!isFirst_) return;
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    if (footprints_.isWhole(k)) uploadBinding(k, bindings_[k], {0, binding.count});
    if (shadows_[k] != nullptr) queue_.fill(shadows_[k], shadowBytes(binding), &zero, 1);
  }
  // The second queue must not overtake these, nor earlier work on the buffers.
  queue_.wait();
}

Step Lane::stepOver(StepKind kind, Range chunk) {
  const bool scans = kind == StepKind::scan;
  return {.kind = kind,
          .chunkShift = chunkShift_,
          .first = chunk.begin,
          .count = chunk.size(),
          .operands = operands_.data(),
          .out = scans ? operands_.back() : accumulator_,
          .totals = kind == StepKind::chunkTotals ? nullptr : accumulator_,
          .kept = kept_.data(),
          .keptCount = static_cast<std::uint32_t>(kept_.size()),
          .sort = program_.schedule == ScheduleKind::sort ? &sort_ : nullptr,
          .argBlock = program_.traits.argBlockInMemory ? argBlockOnDevice_ : argBlock_.get(),
          .failure = reinterpret_cast<std::uint32_t*>(failure_),
          .uniform = argBlock_.get(),
          .isAlone = call_.areApart};
}

std::byte* Lane::baseOf(std::size_t binding, const Footprint& footprint) const {
  return bindings_[binding] -
         footprints_.startOf(binding, footprint) * call_.bindings[binding].elements.elementSize;
}

Step Lane::load(StepKind kind, Range chunk) {
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const std::size_t size = call_.operands[k].elementSize;
    if (reads(call_.operands[k].access))
      upload(static_cast<std::byte*>(operands_[k]), host_.operands[k] + chunk.begin * size,
             chunk.size() * size);
  }
  loadBindings(chunk);
  return stepOver(kind, chunk);
}

void Lane::loadBindings(Range chunk) {
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    const Footprint footprint = footprints_.of(k, chunk);
    std::byte* const base = baseOf(k, footprint);
    for (const Range range : footprints_.isWhole(k) ? std::span<const Range>() : footprint.touched.ranges())
      uploadBinding(k, base, range);
    if (guards_[k]) guards_[k]->open(base, footprint);
    pointAt(binding, argBlock_.get(), guards_[k] ? guards_[k]->base() : base, shadows_[k]);
  }
  placeArgBlock();
}

void Lane::runStep(const Step& step) {
  isFirst_ ? machine_.run(device_, call_, step) : queue_.run(call_, step);
}

void Lane::placeArgBlock() {
  if (argBlockOnDevice_ == nullptr) return;
  relocate(program_, argBlock_.get(), argBlockOnDevice_);
  queue_.upload(argBlockOnDevice_, argBlock_.get(), program_.traits.argBlockSize);
}

void Lane::unload(Range chunk) {
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const std::size_t size = call_.operands[k].elementSize;
    if (writes(call_.operands[k].access))
      downloadOutput(host_.operands[k] + chunk.begin * size, static_cast<std::byte*>(operands_[k]),
                     chunk.size() * size);
  }
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    if (footprints_.isWhole(k)) continue;
    const Footprint footprint = footprints_.of(k, chunk);
    std::byte* const base = baseOf(k, footprint);
    if (guards_[k]) guards_[k]->close(base, footprint);
    for (const Range range : footprint.written.ranges()) downloadBinding(k, base, range);
  }
}

void Lane::run(const Phase& phase, Range chunk, std::byte* accumulator) {
  const StepKind kind = phase.step;
  const Step step = load(kind, chunk);
  if (kind == StepKind::scan) queue_.upload(accumulator_, accumulator, program_.accumulatorSize);
  runStep(step);
  if (kind == StepKind::chunkTotals) queue_.download(accumulator, accumulator_, program_.accumulatorSize);
  if (phase.writesOutputs) unload(chunk);
}

std::vector<std::vector<std::byte>> Lane::select(const Phase& phase, Range chunk,
                                                 const std::byte* accumulator) {
  const Step step = load(phase.step, chunk);
  if (accumulator != nullptr) queue_.upload(accumulator_, accumulator, program_.accumulatorSize);
  std::vector<std::uint64_t> counts(kept_.size());
  isFirst_ ? machine_.reduce(device_, call_, step, counts.data()) : queue_.reduce(call_, step, counts.data());
  std::vector<std::vector<std::byte>> selected;
  for (std::size_t k = 0; k < kept_.size(); ++k) {
    std::vector<std::byte>& kept = selected.emplace_back(counts[k] * call_.kept[k]->elementSize());
    download(kept.data(), static_cast<std::byte*>(kept_[k]), kept.size());
  }
  unload(chunk);
  return selected;
}

void Lane::sort(StepKind kind, Columns from, std::span<const Range> pieces, Columns to, Range chunk) {
  const SortLayout layout(call_);
  std::vector<std::size_t> lengths;
  Columns next = sort_.from;
  for (const Range piece : pieces) {
    layout.forEachColumn(next, layout.at(from, piece.begin),
                         [&](std::byte* target, const std::byte* source, std::size_t size) {
                           upload(target, source, piece.size() * size);
                         });
    next = layout.at(next, lengths.emplace_back(piece.size()));
  }
  loadBindings(chunk);
  const Step step = stepOver(kind, chunk);
  Columns sorted = sort_.to;
  if (kind == StepKind::sort) {
    runStep(step);
  } else {
    sorted = layout.mergeAll(std::move(lengths), sort_.from, sort_.to,
                             [&](auto... merge) { runStep(asSortStep(step, merge...)); });
  }
  layout.forEachColumn(layout.at(to, chunk.begin), sorted,
                       [&](std::byte* target, const std::byte* source, std::size_t size) {
                         downloadOutput(target, source, chunk.size() * size);
                       });
}

std::string Lane::finish() {
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    if (footprints_.isWhole(k) && writes(binding.elements.access))
      downloadBinding(k, bindings_[k], {0, binding.count});
  }
  std::uint32_t code = 0;
  if (failure_ != nullptr) queue_.download(reinterpret_cast<std::byte*>(&code), failure_, sizeof code);
  queue_.wait();
  if (code == 0) return "";
  std::string text = describeFailure(program_, code);
  for (std::size_t k = 0; k < shadows_.size(); ++k)
    text += collisionIn(call_.bindings[k], queue_, shadows_[k]);
  return text;
}

void Lane::uploadBinding(std::size_t binding, std::byte* base, Range range) {
  const std::size_t size = call_.bindings[binding].elements.elementSize;
  std::byte* const target = base + range.begin * size;
  upload(target, host_.bindings[binding] + range.begin * size, range.size() * size);
  if (originals_[binding] != nullptr)
    queue_.copyFrom(queue_, originals_[binding] + (target - bindings_[binding]), target, range.size() * size);
}

void Lane::downloadBinding(std::size_t binding, const std::byte* base, Range range) {
  const std::size_t size = call_.bindings[binding].elements.elementSize;
  std::byte* const target = host_.bindings[binding] + range.begin * size;
  const std::byte* const source = base + range.begin * size;
  const std::byte* const original = originals_[binding];
  const Changes changes = changesOf(call_.bindings[binding],
                                    original != nullptr ? original + (source - bindings_[binding]) : nullptr);
  if (changes.areAll()) return downloadOutput(target, source, range.size() * size);
  hasWritten_ = true;
  queue_.downloadChanges(target, source, changes, range.size() * size);
  mover_.countCopies(0, range.size() * size);
}

void Lane::upload(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  if (isFirst_) return mover_.execute({Holder::host, deviceHolder(device_), target, source, bytes, 1});
  queue_.upload(target, source, bytes);
  mover_.countCopies(bytes, 0);
}

void Lane::download(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  if (isFirst_) return mover_.execute({deviceHolder(device_), Holder::host, target, source, bytes, 1});
  queue_.download(target, source, bytes);
  mover_.countCopies(0, bytes);
}

void Lane::downloadOutput(std::byte* target, const std::byte* source, std::size_t bytes) {
  hasWritten_ = true;
  download(target, source, bytes);
}

}  // namespace skel::detail
