#include "execution.hpp"

#include "bound_container.hpp"
#include "image.hpp"
#include "memory_pressure.hpp"
#include "placement.hpp"
#include "plan.hpp"
#include "streaming/streamed_call.hpp"
#include "tuning/tuner.hpp"

#include <memory>
#include <optional>

namespace skel::detail {
namespace {

/// The one device that the call is bound to, if any. A container that is kept on a single device draws the
/// call there.
std::optional<Share> onlyDeviceFor(const Call& call, const Machine& machine) {
  // Colliding stores show only within one device.
  const auto hasShadow = [](const Binding& binding) { return binding.shadowSlot != Binding::none; };
  if (std::ranges::any_of(call.bindings, hasShadow)) return Share{machine.listed(0)};
  std::optional<Share> only;
  const auto consider = [&](const Operand& operand) {
    if (operand.storage != nullptr && operand.storage->distribution().kind == Distribution::Kind::single)
      only = Share{machine.listed(operand.storage->distribution().device % machine.listedCount())};
  };
  for (const Binding& binding : call.bindings) consider(binding.elements);
  for (const Operand& operand : call.operands) consider(operand);
  return only;
}

Plan planFor(const Call& call, Shares shares, const Machine& machine) {
  std::size_t threads = 1;
  for (const Share share : shares)
    threads = std::max(threads, machine.device(share.device).properties().threads);
  return {call.program->traits.pattern, call.count, shares,
          threadsWorthUsing(workloadOf(call), call.count, threads)};
}

class Execution {
 public:
  Execution(const Call& call, Shares shares, Machine& machine)
      : call_(call),
        program_(*call.program),
        traits_(program_.traits),
        shares_(shares),
        machine_(machine),
        crew_(machine.crew()),
        workspace_(crew_.workspace),
        plan_(planFor(call, shares, machine)),
        partition_(plan_.partition()),
        devices_(partition_.parts()) {
    for (const Share share : shares) machine.claim(share.device);
    if (workspace_.frames.size() < devices_) workspace_.frames.resize(devices_);
    for (Workspace::Frame& frame : frames()) frame.operands.assign(call.operands.size(), nullptr);
  }
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() { workspace_.temporaries.clear(); }

  void run(CallLocks& locks) {
    for (const Binding& binding : call_.bindings)
      bound_.emplace_back(binding, call_, partition_, shares_, machine_);
    // Making room can move a window that several names share, so addresses are taken afterwards.
    for (BoundContainer& container : bound_) container.makeRoom();
    placeOperands();
    for (BoundContainer& container : bound_) container.place();
    placeImage();
    placeTotalsAndFailureWords();
    const bool writesIntoInput = writesIntoContainerOnHost();
    try {
      std::optional<CallLocks::Absence> absence;
      // A recorder follows one call at a time.
      if (crewOfTask != nullptr && machine_.recorder() == nullptr)
        absence.emplace(locks, partition_, !writesIntoInput);
      runSteps();
      if (absence) drainDevices();
    } catch (...) {
      // The outputs are unspecified once a device has run, but every reader must see the same values.
      if (wrote_) {
        noteOutputs(writesIntoInput);
        for (BoundContainer& container : bound_) container.noteWrittenInPlace();
      }
      throw;
    }
    call_.kept != nullptr ? takeKept() : noteOutputs(writesIntoInput);
    for (BoundContainer& container : bound_) container.collect();
    machine_.countPass();
    for (const Workspace::Frame& own : frames()) reportFailure(program_, own.failureCode);
  }

  /// Whether running the call again could give another result.
  [[nodiscard]] bool hasWritten() const { return wrote_; }

 private:
  [[nodiscard]] std::span<Workspace::Frame> frames() const {
    return std::span(workspace_.frames).first(devices_);
  }
  [[nodiscard]] Workspace::Frame& frame(std::size_t device) const { return workspace_.frames[device]; }
  // Here, devices are counted from the partition's first.
  [[nodiscard]] Backend& backendOf(std::size_t device) const {
    return machine_.device(partition_.device(device));
  }
  [[nodiscard]] Holder holderOf(std::size_t device) const {
    return machine_.holderFor(partition_.device(device));
  }
  [[nodiscard]] Placement& placementOf(const Operand& operand) const {
    return Placement::of(*operand.storage, machine_);
  }

  std::byte* temporary(std::size_t device, std::size_t bytes, std::size_t align) {
    return workspace_.temporaries.emplace_back(backendOf(device), bytes, align).data();
  }

  [[nodiscard]] static std::byte* hostAddress(const Operand& operand, std::size_t index) {
    return static_cast<std::byte*>(operand.host) + index * operand.elementSize;
  }

  void placeOperands() {
    for (const Operand& operand : call_.operands) {
      if (operand.storage != nullptr && !isOverwritten(operand, call_)) {
        if (operand.access == Access::read) spread(operand);
        placementOf(operand).makeRoom(*operand.storage, partition_, operand.first);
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
  void spread(const Operand& operand) {
    const Distribution& distribution = operand.storage->distribution();
    const std::size_t size = operand.storage->size();
    const std::size_t halo =
        distribution.kind == Distribution::Kind::copy ? size : std::min(distribution.radius, size);
    for (std::size_t device = 0; halo != 0 && device < devices_; ++device) {
      const Range block = partition_.block(device).shifted(operand.first);
      placementOf(operand).fetch(
          *operand.storage, holderOf(device),
          {block.begin - std::min(halo, block.begin), std::min(block.end + halo, size)});
    }
  }

  void placeContainer(const Operand& operand, std::size_t index) {
    Placement& placement = placementOf(operand);
    if (reads(operand.access)) placement.fetch(*operand.storage, partition_, operand.first);
    for (std::size_t device = 0; device < devices_; ++device) {
      frame(device).operands[index] = placement.address(*operand.storage, holderOf(device),
                                                        operand.first + partition_.block(device).begin);
    }
  }

  void placeSnapshot(const Operand& operand, std::size_t index) {
    for (std::size_t device = 0; device < devices_; ++device) {
      const Range block = partition_.block(device).shifted(operand.first);
      std::byte* const copy = temporary(device, block.size() * operand.elementSize, operand.elementAlign);
      placementOf(operand).copyOut(*operand.storage, block, holderOf(device), copy);
      frame(device).operands[index] = copy;
    }
  }

  void placeHostRange(const Operand& operand, std::size_t index) {
    const bool overwritten = isOverwritten(operand, call_);
    Moves moves;
    for (std::size_t device = 0; device < devices_; ++device) {
      const Range block = partition_.block(device);
      const Holder holder = holderOf(device);
      std::byte* address = hostAddress(operand, block.begin);
      if (isDevice(holder) || overwritten) {
        std::byte* const copy = temporary(device, block.size() * operand.elementSize, operand.elementAlign);
        if (reads(operand.access)) {
          moves.push_back({Holder::host, holder, copy, address, block.size(), operand.elementSize});
        }
        address = copy;
      }
      frame(device).operands[index] = address;
    }
    machine_.execute(moves);
  }

  void placeImage() {
    // Devices need images of their own once these point to their memory.
    const std::size_t pitch = bound_.empty() ? 0 : roundUp(traits_.imageSize, traits_.imageAlign);
    std::size_t room = pitch * (devices_ - 1) + traits_.imageSize + traits_.imageAlign;
    workspace_.image.assign(room, std::byte{0});
    void* start = workspace_.image.data();
    auto* const first =
        static_cast<std::byte*>(std::align(traits_.imageAlign, traits_.imageSize, start, room));
    writeImage(call_, first);

    for (std::size_t device = 0; device < devices_; ++device) {
      std::byte* const image = first + device * pitch;
      if (image != first) std::memcpy(image, first, traits_.imageSize);
      for (const BoundContainer& container : bound_) container.patch(image, device);
      frame(device).image = frame(device).imageOnHost = image;
      if (!traits_.imageInMemory || traits_.imageSize == 0) continue;
      std::byte* const copy = temporary(device, traits_.imageSize, traits_.imageAlign);
      relocate(program_, image, copy);
      backendOf(device).upload(copy, image, traits_.imageSize);
      frame(device).image = copy;
    }
  }

  void placeTotalsAndFailureWords() {
    for (std::size_t device = 0; device < devices_; ++device) {
      Workspace::Frame& own = frame(device);
      own.totals = nullptr;
      own.failure = nullptr;
      own.failureCode = 0;
      if (plan_.chunked()) {
        // The first device's own totals come first, so the others' are gathered behind them.
        const std::size_t totals = device == 0 ? plan_.chunkCount() : plan_.chunks(device).size();
        own.totals = temporary(device, totals * program_.accumulatorSize, program_.accumulatorAlign);
      }
      if (traits_.mayFail) own.failure = zeroedFailureWord(device);
    }
  }

  std::byte* zeroedFailureWord(std::size_t device) {
    constexpr std::byte zero{0};
    workspace_.failureWords.resize(machine_.deviceCount());
    auto& [buffer, isZero] = workspace_.failureWords[partition_.device(device)];
    if (buffer.data() == nullptr) buffer = Buffer(backendOf(device), sizeof(std::uint32_t));
    if (!std::exchange(isZero, false)) backendOf(device).fill(buffer.data(), sizeof(std::uint32_t), &zero, 1);
    return buffer.data();
  }

  /// Gives a planned step its addresses.
  [[nodiscard]] Step bound(Step step, std::size_t device) const {
    const Workspace::Frame& own = frame(device);
    step.operands = own.operands.data();
    step.image = own.image;
    step.given = own.imageOnHost;
    step.failure = reinterpret_cast<std::uint32_t*>(own.failure);
    (step.kind == StepKind::chunkTotals ? step.out : step.totals) = own.totals;
    if (step.kind == StepKind::scan) step.out = own.operands.back();
    return step;
  }

  void runSteps() {
    if (plan_.chunked() && traits_.pattern == Pattern::reduce) prepareChunkedReduce();
    if (plan_.chunked()) combineTotals();
    if (traits_.pattern == Pattern::reduce) {
      reduce();
    } else if (traits_.pattern == Pattern::filter) {
      filter();
    } else {
      writeOutputs();
    }
  }

  /// What a task left queued, its next use of the device would wait for with the machine locked.
  void drainDevices() const {
    for (std::size_t device = 0; device < devices_; ++device) {
      if (machine_.isWorthDraining(partition_.device(device))) backendOf(device).wait();
    }
  }

  /// A fused reduction writes its operands in the first step, so later ones must have their memory by then.
  void prepareChunkedReduce() {
    if (std::ranges::none_of(call_.operands, writes, &Operand::access)) return;
    for (std::size_t device = 0; device < devices_; ++device)
      backendOf(device).prepare(call_, bound(plan_.totalsStep(device), device));
    backendOf(0).prepare(call_, bound(plan_.combineStep(), 0));
  }

  /// Leaves every chunk's total on the first device, or for a scan each chunk's prefix on its own device.
  void combineTotals() {
    onDevices([&](std::size_t device) {
      machine_.run(partition_.device(device), call_, bound(plan_.totalsStep(device), device));
      if (traits_.pattern == Pattern::reduce) wrote_.store(true, std::memory_order_relaxed);
    });
    Backend& first = backendOf(0);
    const auto gathered = [&](std::size_t device) {
      return frame(0).totals + plan_.chunks(device).begin * program_.accumulatorSize;
    };
    const auto bytes = [&](std::size_t device) {
      return plan_.chunks(device).size() * program_.accumulatorSize;
    };
    for (std::size_t device = 1; device < devices_; ++device) {
      copyBetween(first, gathered(device), backendOf(device), frame(device).totals, bytes(device));
    }
    if (!isScan(traits_.pattern)) return;
    machine_.run(partition_.device(0), call_, bound(plan_.combineStep(), 0));
    for (std::size_t device = 1; device < devices_; ++device) {
      copyBetween(backendOf(device), frame(device).totals, first, gathered(device), bytes(device));
    }
  }

  void reduce() {
    machine_.reduce(partition_.device(0), call_,
                    bound(plan_.chunked() ? plan_.combineStep() : plan_.mainStep(0), 0), call_.result);
    // A fused reduction may also write operands.
    wrote_.store(true, std::memory_order_relaxed);
    for (std::size_t device = 0; device < devices_; ++device) finish(device);
  }

  /// Where a filter's device writes what it keeps: the last temporaries.
  [[nodiscard]] Buffer& keptRoom(std::size_t device) const {
    return workspace_.temporaries[workspace_.temporaries.size() - devices_ + device];
  }

  void filter() {
    const Storage& kept = *call_.kept;
    for (std::size_t device = 0; device < devices_; ++device)
      temporary(device, partition_.block(device).size() * kept.elementSize(), kept.elementAlign());
    crew_.team.run(devices_, [&](std::size_t device) {
      Step step = bound(plan_.mainStep(device), device);
      step.kept = keptRoom(device).data();
      machine_.reduce(partition_.device(device), call_, step, &frame(device).kept);
      finish(device);
    });
  }

  void takeKept() {
    Storage& kept = *call_.kept;
    std::size_t total = 0;
    for (const Workspace::Frame& own : frames()) total += own.kept;
    kept.reset(total);
    Range run;
    for (std::size_t device = 0; device < devices_; ++device) {
      run = {run.end, run.end + frame(device).kept};
      if (!run.empty()) Placement::of(kept, machine_).take(kept, holderOf(device), run, keptRoom(device));
    }
  }

  void writeOutputs() {
    for (std::size_t device = 0; devices_ > 1 && device < devices_; ++device) {
      backendOf(device).prepare(call_, bound(plan_.mainStep(device), device));
    }
    onDevices([&](std::size_t device) {
      machine_.run(partition_.device(device), call_, bound(plan_.mainStep(device), device));
      wrote_.store(true, std::memory_order_relaxed);
      if (!machine_.spansRanks()) finish(device);
    });
    for (std::size_t device = 0; machine_.spansRanks() && device < devices_; ++device) finish(device);
  }

  /// For work that waits for no rank.
  template <class Task> void onDevices(const Task& task) {
    if (!machine_.spansRanks()) return crew_.team.run(devices_, task);
    // Rank 0's devices come last, since at work they take the core that this thread may be bound to.
    for (std::size_t device = devices_; device-- != 0;) task(device);
  }

  /// Waits for whatever the caller must have from a device before the call returns.
  void finish(std::size_t device) {
    Workspace::Frame& own = frame(device);
    const Holder holder = holderOf(device);
    for (std::size_t index = 0; index < call_.operands.size(); ++index) {
      const Operand& operand = call_.operands[index];
      if (operand.storage != nullptr || !writes(operand.access) || !isDevice(holder)) continue;
      const Range block = partition_.block(device);
      machine_.carryOut({holder, Holder::host, hostAddress(operand, block.begin),
                         static_cast<const std::byte*>(own.operands[index]), block.size(),
                         operand.elementSize});
    }
    if (traits_.mayFail) {
      backendOf(device).download(reinterpret_cast<std::byte*>(&own.failureCode), own.failure,
                                 sizeof own.failureCode);
      workspace_.failureWords[partition_.device(device)].isZero = own.failureCode == 0;
    }
    if (traits_.prints) backendOf(device).wait();
  }

  void noteOutputs(bool writesIntoInput) {
    for (const Operand& output : call_.operands) {
      if (writes(output.access) && output.storage != nullptr)
        placementOf(output).noteWritten(*output.storage, partition_, output.first);
    }
    if (writesIntoInput)
      forEachWrittenOnHost(
          [&](const Operand& input, Range range) { placementOf(input).noteWrittenOnHost(range); });
  }

  [[nodiscard]] bool writesIntoContainerOnHost() const {
    bool found = false;
    forEachWrittenOnHost([&](const Operand& /*input*/, Range /*range*/) { found = true; });
    return found;
  }

  /// A host range may point into a container that this very call has copied to the devices.
  template <class Visit> void forEachWrittenOnHost(const Visit& visit) const {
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

  const Call& call_;
  const Program& program_;
  const Traits& traits_;
  Shares shares_;
  Machine& machine_;
  Crew& crew_;
  Workspace& workspace_;
  Plan plan_;
  const Partition& partition_;
  /// Those that have a block.
  std::size_t devices_;
  InlineVector<BoundContainer, 8> bound_;
  /// Some device has been given a step that writes the outputs.
  std::atomic<bool> wrote_{false};
};

void executeWithinMemory(const Call& call, Shares shares, Machine& machine, CallLocks& locks) {
  while (true) {
    std::optional<OutOfMemory> shortage;
    {
      Execution execution(call, shares, machine);
      try {
        return execution.run(locks);
      } catch (const OutOfMemory& error) {
        if (execution.hasWritten()) throw;
        shortage = error;
      }
    }
    locks.retakeInputs();
    // Even a call that is bound to one device may be streamed through all.
    if (!makeRoomFor(*shortage, call, machine)) return stream(call, machine.crew().shares, machine);
  }
}

}  // namespace

void execute(const Call& call, Machine& machine, CallLocks& locks) {
  const auto runOn = [&](Shares shares) { executeWithinMemory(call, shares, machine, locks); };
  const auto run = [&] {
    if (const std::optional<Share> only = onlyDeviceFor(call, machine)) return runOn({&*only, 1});
    if (machine.tuner() != nullptr && crewOfTask == nullptr) return machine.tuner()->run(call, runOn);
    runOn(machine.crew().shares);
  };
  if (machine.recorder() == nullptr) return run();
  machine.recorder()->recordCall(call, run);
}

}  // namespace skel::detail
