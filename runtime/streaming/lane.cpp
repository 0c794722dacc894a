#include "streaming/lane.hpp"

#include "extents.hpp"
#include "image.hpp"
#include "plan.hpp"

#include <skel/detail/storage.hpp>

namespace skel::detail {
namespace {

bool isWhole(const Binding& binding) { return binding.extent.kind == Extent::Kind::whole; }

}  // namespace

std::size_t mostNeeded(const Binding& binding, std::size_t count) {
  const Extent& extent = binding.extent;
  if (isWhole(binding)) return binding.count;
  // A chunk may start and end within a unit.
  const std::size_t units = divideRoundingUp(count - 1, extent.divisor) + 1;
  const std::size_t around = units * extent.factor + 2 * extent.halo;
  return around >= binding.count                ? binding.count
         : extent.kind == Extent::Kind::wrapped ? extent.halo
                                                : around;
}

Lane::Lane(const Call& call, const HostSide& host, Machine& machine, std::size_t device,
           std::uint8_t chunkShift, const Lane* first)
    : call_(call),
      program_(*call.program),
      host_(host),
      machine_(machine),
      device_(device),
      chunkShift_(chunkShift),
      isFirst_(first == nullptr),
      queue_(isFirst_ ? machine.device(device) : *machine.device(device).secondQueue()),
      image_(host.image.size(), program_.traits.imageAlign) {
  const std::size_t count = std::min(std::size_t{1} << chunkShift, call.count);
  for (const Operand& operand : call.operands)
    operands_.push_back(allocate(count * operand.elementSize, operand.elementAlign));
  for (const Binding& binding : call.bindings) {
    const Operand& elements = binding.elements;
    bindings_.push_back(
        first != nullptr && isWhole(binding)
            ? first->bindings_[bindings_.size()]
            : allocate(mostNeeded(binding, count) * elements.elementSize, elements.elementAlign));
    shadows_.push_back(allocate(shadowBytes(binding), alignof(std::uint32_t)));
  }
  const Traits& traits = program_.traits;
  std::ranges::copy(host.image, image_.get());
  if (traits.imageInMemory) imageOnDevice_ = allocate(traits.imageSize, traits.imageAlign);
  if (traits.mayFail) failure_ = allocate(sizeof(std::uint32_t), alignof(std::uint32_t));
  if (call.kept != nullptr) kept_ = allocate(count * call.kept->elementSize(), call.kept->elementAlign());
  if (isMap(traits.pattern)) {
    queue_.prepare(call, stepOver(StepKind::map, {0, count}));
    return;
  }
  accumulator_ = allocate(program_.accumulatorSize, program_.accumulatorAlign);
  queue_.prepare(call, stepOver(call.kept != nullptr ? StepKind::filter : StepKind::chunkTotals, {0, count}));
  if (isScan(traits.pattern)) queue_.prepare(call, stepOver(StepKind::scan, {0, count}));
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
    if (isWhole(binding))
      upload(bindings_[k], host_.bindings[k], binding.count * binding.elements.elementSize);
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
          .totals = scans ? accumulator_ : nullptr,
          .kept = kept_,
          .image = program_.traits.imageInMemory ? imageOnDevice_ : image_.get(),
          .failure = reinterpret_cast<std::uint32_t*>(failure_),
          .given = image_.get()};
}

Step Lane::load(StepKind kind, Range chunk) {
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const std::size_t size = call_.operands[k].elementSize;
    if (reads(call_.operands[k].access))
      upload(static_cast<std::byte*>(operands_[k]), host_.operands[k] + chunk.begin * size,
             chunk.size() * size);
  }
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    const std::size_t size = binding.elements.elementSize;
    const IntervalSet ranges = needed(binding.extent, chunk, binding.count);
    std::byte* const base = bindings_[k] - ranges.span().begin * size;
    for (const Range range : isWhole(binding) ? std::span<const Range>() : ranges.ranges())
      upload(base + range.begin * size, host_.bindings[k] + range.begin * size, range.size() * size);
    pointAt(binding, image_.get(), base, shadows_[k]);
  }
  placeImage();
  return stepOver(kind, chunk);
}

void Lane::placeImage() {
  if (imageOnDevice_ == nullptr) return;
  relocate(program_, image_.get(), imageOnDevice_);
  queue_.upload(imageOnDevice_, image_.get(), program_.traits.imageSize);
}

void Lane::unload(StepKind kind, Range chunk) {
  // A scan writes only in its second pass.
  if (kind == StepKind::chunkTotals && isScan(program_.traits.pattern)) return;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const std::size_t size = call_.operands[k].elementSize;
    if (writes(call_.operands[k].access))
      downloadOutput(host_.operands[k] + chunk.begin * size, static_cast<std::byte*>(operands_[k]),
                     chunk.size() * size);
  }
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    if (!writes(binding.elements.access) || isWhole(binding)) continue;
    const std::size_t size = binding.elements.elementSize;
    const Range own = needed(binding.extent, chunk, binding.count).span();
    downloadOutput(host_.bindings[k] + own.begin * size, bindings_[k], own.size() * size);
  }
}

void Lane::run(StepKind kind, Range chunk, std::byte* accumulator) {
  const Step step = load(kind, chunk);
  if (kind == StepKind::scan) queue_.upload(accumulator_, accumulator, program_.accumulatorSize);
  isFirst_ ? machine_.run(device_, call_, step) : queue_.run(call_, step);
  if (kind == StepKind::chunkTotals) queue_.download(accumulator, accumulator_, program_.accumulatorSize);
  unload(kind, chunk);
}

std::vector<std::byte> Lane::filter(Range chunk) {
  const Step step = load(StepKind::filter, chunk);
  std::uint64_t count = 0;
  isFirst_ ? machine_.reduce(device_, call_, step, &count) : queue_.reduce(call_, step, &count);
  std::vector<std::byte> kept(count * call_.kept->elementSize());
  download(kept.data(), kept_, kept.size());
  unload(StepKind::filter, chunk);
  return kept;
}

void Lane::combine(StepKind kind, std::span<std::byte> totals, std::byte* room) {
  Step step = stepOver(kind, {0, totals.size() / program_.accumulatorSize});
  step.totals = room;
  queue_.upload(room, totals.data(), totals.size());
  if (kind == StepKind::reduceTotals) return machine_.reduce(device_, call_, step, call_.result);
  machine_.run(device_, call_, step);
  queue_.download(totals.data(), room, totals.size());
}

void Lane::prepareToCombine(StepKind kind, std::size_t chunks, std::byte* room) {
  Step step = stepOver(kind, {0, chunks});
  step.totals = room;
  queue_.prepare(call_, step);
}

std::uint32_t Lane::finish() {
  for (std::size_t k = 0; k < bindings_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    if (isWhole(binding) && writes(binding.elements.access))
      downloadOutput(host_.bindings[k], bindings_[k], binding.count * binding.elements.elementSize);
  }
  std::uint32_t code = 0;
  if (failure_ != nullptr) queue_.download(reinterpret_cast<std::byte*>(&code), failure_, sizeof code);
  queue_.wait();
  return code;
}

void Lane::upload(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  if (isFirst_) return machine_.execute({Holder::host, deviceHolder(device_), target, source, bytes, 1});
  queue_.upload(target, source, bytes);
  machine_.countCopies(bytes, 0);
}

void Lane::download(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes == 0) return;
  if (isFirst_) return machine_.execute({deviceHolder(device_), Holder::host, target, source, bytes, 1});
  queue_.download(target, source, bytes);
  machine_.countCopies(0, bytes);
}

void Lane::downloadOutput(std::byte* target, const std::byte* source, std::size_t bytes) {
  hasWritten_ = true;
  download(target, source, bytes);
}

}  // namespace skel::detail
