#include "execution/call_data.hpp"

#include "plan/argument_block.hpp"

namespace skel::detail {

static std::byte* hostAddress(const Operand& operand, std::size_t index) {
  return static_cast<std::byte*>(operand.host) + index * operand.elementSize;
}

void CallData::place(Shares shares, bool mayLeaveHalos) {
  if (workspace_.parts.size() < parts_) workspace_.parts.resize(parts_);
  for (std::size_t part = 0; part < parts_; ++part) at(part).operands.assign(call_.operands.size(), nullptr);
  for (std::size_t index = 0; index < call_.bindings.size(); ++index)
    bound_.emplace_back(call_, index, layout_, shares, registry_);
  // Making room can move an allocation that several names share, so addresses are taken afterwards.
  for (BoundContainer& container : bound_) container.makeRoom();
  for (const auto& [element, offset] : call_.scalars)
    registry_.placementOf(*element.storage).makeRoom(*element.storage, holderOf(0), {0, 1});
  placeOperands();
  for (BoundContainer& container : bound_) container.place(mayLeaveHalos);
  placeArgBlock();
  placeTotalsAndFailureWords();
  if (!call_.kept.empty()) placeKept();
  if (!call_.scalars.empty()) placeScalars();
  forEachWrittenOnHost([&](const Operand& /*input*/, Range /*range*/) { writesIntoInput_ = true; });
}

Moves CallData::halos() const {
  Moves moves;
  for (const BoundContainer& container : bound_) container.planHalos(moves);
  return moves;
}

void CallData::noteHalos() {
  for (BoundContainer& container : bound_) container.noteHalos();
}

void CallData::placeOperands() {
  for (const Operand& operand : call_.operands) {
    if (operand.storage != nullptr && !isOverwritten(operand, call_)) {
      if (operand.access == Access::read) spread(operand);
      registry_.placementOf(*operand.storage).makeRoom(*operand.storage, partition_, operand.first);
    }
  }
  for (std::size_t index = 0; index < call_.operands.size(); ++index) {
    const Operand& operand = call_.operands[index];
    if (operand.access == Access::index) continue;
    if (operand.storage == nullptr) {
      placeHostRange(operand, index);
    } else if (isOverwritten(operand, call_)) {
      placeSnapshot(operand, index);
    } else {
      placeContainer(operand, index);
    }
  }
}

/// Gives each device what the container's distribution asks for beyond its block.
void CallData::spread(const Operand& operand) {
  const Distribution& distribution = operand.storage->distribution();
  const std::size_t size = operand.storage->size();
  const std::size_t halo =
      distribution.kind == Distribution::Kind::copy ? size : std::min(distribution.radius, size);
  if (halo == 0) return;
  Needs needs;
  for (std::size_t part = 0; part < parts_; ++part) {
    const Range block = partition_.block(part).shifted(operand.first);
    needs.push_back({holderOf(part),
                     {block.begin - std::min(halo, block.begin), std::min(block.end + halo, size)},
                     block.begin});
  }
  registry_.placementOf(*operand.storage).gather(*operand.storage, needs);
}

void CallData::placeContainer(const Operand& operand, std::size_t index) {
  Placement& placement = registry_.placementOf(*operand.storage);
  if (reads(operand.access)) placement.fetch(*operand.storage, partition_, operand.first);
  for (std::size_t part = 0; part < parts_; ++part) {
    at(part).operands[index] =
        placement.address(*operand.storage, holderOf(part), operand.first + partition_.block(part).begin);
  }
}

void CallData::placeSnapshot(const Operand& operand, std::size_t index) {
  for (std::size_t part = 0; part < parts_; ++part) {
    const Range block = partition_.block(part).shifted(operand.first);
    std::byte* const copy = temporary(part, block.size() * operand.elementSize, operand.elementAlign);
    registry_.placementOf(*operand.storage).copyOut(*operand.storage, block, holderOf(part), copy);
    at(part).operands[index] = copy;
  }
}

void CallData::placeHostRange(const Operand& operand, std::size_t index) {
  const bool overwritten = isOverwritten(operand, call_);
  Moves moves;
  for (std::size_t part = 0; part < parts_; ++part) {
    const Range block = partition_.block(part);
    const Holder holder = holderOf(part);
    std::byte* address = hostAddress(operand, block.begin);
    if (isDevice(holder) || overwritten) {
      std::byte* const copy = temporary(part, block.size() * operand.elementSize, operand.elementAlign);
      if (reads(operand.access)) {
        moves.push_back({Holder::host, holder, copy, address, block.size(), operand.elementSize});
      }
      address = copy;
    }
    at(part).operands[index] = address;
  }
  mover_.execute(moves);
}

void CallData::placeArgBlock() {
  // Devices need argument blocks of their own once these point to their memory.
  const std::size_t pitch = bound_.empty() ? 0 : roundUp(traits_.argBlockSize, traits_.argBlockAlign);
  std::size_t room = pitch * (parts_ - 1) + traits_.argBlockSize + traits_.argBlockAlign;
  workspace_.argBlock.assign(room, std::byte{0});
  void* start = workspace_.argBlock.data();
  auto* const first =
      static_cast<std::byte*>(std::align(traits_.argBlockAlign, traits_.argBlockSize, start, room));
  writeArgBlock(call_, first);

  for (std::size_t part = 0; part < parts_; ++part) {
    std::byte* const argBlock = first + part * pitch;
    if (argBlock != first) std::memcpy(argBlock, first, traits_.argBlockSize);
    for (const BoundContainer& container : bound_) container.patch(argBlock, part);
    at(part).argBlock = at(part).argBlockOnHost = argBlock;
    if (!traits_.argBlockInMemory || traits_.argBlockSize == 0) continue;
    std::byte* const copy = temporary(part, traits_.argBlockSize, traits_.argBlockAlign);
    relocate(program_, argBlock, copy);
    backendOf(part).upload(copy, argBlock, traits_.argBlockSize);
    at(part).argBlock = copy;
  }
}

void CallData::placeTotalsAndFailureWords() {
  for (std::size_t part = 0; part < parts_; ++part) {
    Workspace::Part& own = at(part);
    own.totals = nullptr;
    own.failure = nullptr;
    own.failureCode = 0;
    if (hasTotals(plan_.schedule())) {
      // The first device's own totals come first, so the others' are gathered behind them.
      const std::size_t totals = part == 0 ? plan_.chunkCount() : plan_.chunks(part).size();
      own.totals = temporary(part, totals * program_.accumulatorSize, program_.accumulatorAlign);
    }
    if (traits_.mayFail) own.failure = zeroedFailureWord(part);
  }
}

void CallData::placeKept() {
  firstKept_ = workspace_.temporaries.size();
  for (std::size_t part = 0; part < parts_; ++part) {
    at(part).kept.clear();
    at(part).keptCounts.resize(call_.kept.size());
    for (const Storage* const kept : call_.kept)
      at(part).kept.push_back(
          temporary(part, partition_.block(part).size() * kept->elementSize(), kept->elementAlign()));
  }
}

void CallData::placeScalars() {
  if (call_.result != nullptr) return;
  const Operand& first = call_.scalars.front().element;
  // Other threads of a kernel may still be reading a Scalar that its functions capture.
  const bool isDirect = first.elementSize == program_.accumulatorSize &&
                        std::ranges::none_of(call_.bindings, [&](const Binding& binding) {
                          return binding.elements.storage == first.storage;
                        });
  total_ = isDirect ? addressOf(call_.scalars.front())
                    : temporary(0, program_.accumulatorSize, program_.accumulatorAlign);
}

std::byte* CallData::addressOf(const ScalarResult& scalar) const {
  Storage& storage = *scalar.element.storage;
  return registry_.placementOf(storage).address(storage, holderOf(0), 0);
}

void CallData::fillScalars() {
  for (const ScalarResult& scalar : call_.scalars) {
    std::byte* const target = addressOf(scalar);
    const std::size_t bytes = scalar.element.elementSize;
    if (call_.result != nullptr) {
      backendOf(0).upload(target, static_cast<const std::byte*>(call_.result) + scalar.offset, bytes);
    } else if (target != total_) {
      copyBetween(backendOf(0), target, backendOf(0), total_ + scalar.offset, bytes);
    }
  }
}

void CallData::concatenate() {
  for (std::size_t k = 0; k < call_.kept.size(); ++k) {
    Storage& kept = *call_.kept[k];
    std::size_t total = 0;
    for (std::size_t part = 0; part < parts_; ++part) total += at(part).keptCounts[k];
    kept.reset(total);
    Range run;
    for (std::size_t part = 0; part < parts_; ++part) {
      run = {run.end, run.end + at(part).keptCounts[k]};
      Buffer& selected = workspace_.temporaries[firstKept_ + part * call_.kept.size() + k];
      if (!run.empty()) registry_.placementOf(kept).take(kept, holderOf(part), run, selected);
    }
  }
}

std::byte* CallData::zeroedFailureWord(std::size_t part) {
  constexpr std::byte zero{0};
  workspace_.failureWords.resize(machine_.deviceCount());
  auto& [buffer, isZero] = workspace_.failureWords[partition_.device(part)];
  if (buffer.data() == nullptr) buffer = Buffer(backendOf(part), sizeof(std::uint32_t));
  if (!std::exchange(isZero, false)) backendOf(part).fill(buffer.data(), sizeof(std::uint32_t), &zero, 1);
  return buffer.data();
}

Step CallData::step(const Phase& phase, std::size_t part) const {
  Step step = plan_.step(phase, part);
  const Workspace::Part& own = at(part);
  step.operands = own.operands.data();
  step.argBlock = own.argBlock;
  step.uniform = own.argBlockOnHost;
  if (step.kind == StepKind::filter) {
    step.kept = own.kept.data();
    step.keptCount = static_cast<std::uint32_t>(own.kept.size());
  }
  step.isAlone = call_.areApart;
  step.failure = reinterpret_cast<std::uint32_t*>(own.failure);
  (step.kind == StepKind::chunkTotals ? step.out : step.totals) = own.totals;
  if (step.kind == StepKind::scan) step.out = own.operands.back();
  return step;
}

void CallData::finish(std::size_t part) {
  Workspace::Part& own = at(part);
  const Holder holder = holderOf(part);
  for (std::size_t index = 0; index < call_.operands.size(); ++index) {
    const Operand& operand = call_.operands[index];
    if (operand.storage != nullptr || !writes(operand.access) || !isDevice(holder)) continue;
    const Range block = partition_.block(part);
    mover_.carryOut({holder, Holder::host, hostAddress(operand, block.begin),
                     static_cast<const std::byte*>(own.operands[index]), block.size(), operand.elementSize});
  }
  if (traits_.mayFail) {
    backendOf(part).download(reinterpret_cast<std::byte*>(&own.failureCode), own.failure,
                             sizeof own.failureCode);
    workspace_.failureWords[partition_.device(part)].isZero = own.failureCode == 0;
  }
  if (traits_.prints) backendOf(part).wait();
}

/// A host range may point into a container that this very call has copied to the devices.
template <class Visit> void CallData::forEachWrittenOnHost(const Visit& visit) const {
  for (const Operand& output : call_.operands) {
    if (output.storage != nullptr || !writes(output.access)) continue;
    for (const Operand& input : call_.operands) {
      if (input.storage == nullptr || input.storage->lease() == Lease::none) continue;
      const auto base = reinterpret_cast<std::uintptr_t>(input.storage->data_);
      const Range hit = intersection(hostAddresses(output, call_.count),
                                     {base, base + input.storage->size() * input.elementSize});
      if (!hit.empty())
        visit(input, Range{(hit.begin - base) / input.elementSize,
                           divideRoundingUp(hit.end - base, input.elementSize)});
    }
  }
}

void CallData::noteOutputs() {
  if (call_.hasWritten != nullptr) *call_.hasWritten = true;
  for (const Operand& output : call_.operands) {
    if (writes(output.access) && output.storage != nullptr)
      registry_.placementOf(*output.storage).noteWritten(*output.storage, partition_, output.first);
  }
  for (const auto& [element, offset] : call_.scalars)
    registry_.placementOf(*element.storage).noteWritten(*element.storage, holderOf(0), {0, 1});
  if (!writesIntoInput_) return;
  forEachWrittenOnHost([&](const Operand& input, Range range) {
    registry_.placementOf(*input.storage).noteWrittenOnHost(range);
  });
}

void CallData::noteOutputsAfterFailure() {
  noteOutputs();
  for (BoundContainer& container : bound_) container.noteWrittenInPlace();
}

void CallData::commit() {
  noteOutputs();
  for (BoundContainer& container : bound_) container.collect();
  if (!call_.isAuxiliary) registry_.countPass();
  for (std::size_t part = 0; part < parts_; ++part) {
    if (at(part).failureCode == 0) continue;
    std::string text = describeFailure(program_, at(part).failureCode);
    for (const BoundContainer& container : bound_) text += container.describeCollision();
    throw Error(text);
  }
}

}  // namespace skel::detail
