// Interprets a schedule for a call whose data fits its devices, each of which has one block.
#include "device/copy_fence.hpp"
#include "execution/call_data.hpp"
#include "execution/execute.hpp"
#include "execution/resident_sort.hpp"

namespace skel::detail {
namespace {

Plan planFor(const Call& call, const Partition& partition, Shares shares, const Machine& machine) {
  std::size_t threads = 1;
  for (const Share share : shares)
    threads = std::max(threads, machine.device(share.device).properties().threads);
  return {call.program->schedule, partition, threadsWorthUsing(workloadOf(call), call.count, threads)};
}

class ResidentCall {
 public:
  ResidentCall(const Call& call, const Layout& layout, Shares shares, Registry& registry)
      : call_(call),
        registry_(registry),
        plan_(planFor(call, layout.partition, shares, machine_)),
        data_(call, layout, plan_, registry) {}

  void run(Shares shares, CallLocks& locks) {
    for (const Share share : shares) machine_.claim(share.device);
    // A farm's task runs its steps without the machine, which copies need.
    const bool mayLeaveHalos = devicesOfTask == nullptr && mayOverlapHalos(call_, partition_);
    data_.place(shares, mayLeaveHalos);
    if (plan_.schedule().front().kind == Phase::Kind::sortOnEach)
      sort_ = std::make_unique<ResidentSort>(call_, plan_, data_, registry_,
                                             [this](const auto& task) { forEachPart(task); });
    try {
      // A farm's task lets others use the machine meanwhile, unless a profiler or an exchange needs it.
      if (devicesOfTask != nullptr && machine_.profiler() == nullptr &&
          plan_.schedule().back().kind != Phase::Kind::mergeAcross)
        unlocked_.emplace(locks, partition_, !data_.writesIntoInput());
      if ((parts_ > 1 || hasTotals(plan_.schedule())) && hasEffects()) prepareSteps();
      if (mayLeaveHalos) bringHalos();
      for (const Phase& phase : plan_.schedule()) runPhase(phase);
      relock();
    } catch (...) {
      unlocked_.reset();
      if (wrote_) data_.noteOutputsAfterFailure();
      throw;
    }
    data_.commit();
  }

  /// Whether running the call again could give another result.
  [[nodiscard]] bool hasWritten() const { return wrote_ && hasEffects(); }

 private:
  /// Whether the steps do more than make a result, so that they must run only once.
  [[nodiscard]] bool hasEffects() const {
    return call_.program->traits.prints || !call_.scalars.empty() ||
           std::ranges::any_of(call_.operands, writes, &Operand::access) ||
           std::ranges::any_of(call_.bindings,
                               [](const Binding& binding) { return writes(binding.elements.access); });
  }

  /// Acquires what every step needs, as a call with effects cannot start again once its first step has run.
  void prepareSteps() {
    for (std::size_t part = 0; part < parts_; ++part) {
      for (const Phase& phase : plan_.schedule()) {
        if (phase.runsOnEach() || (phase.runsOnFirst() && part == 0))
          data_.backendOf(part).prepare(call_, data_.step(phase, part));
      }
    }
  }

  /// Runs the interiors of the blocks meanwhile, if the halos are long enough to be worth more steps.
  void bringHalos() {
    const Moves halos = data_.halos();
    std::size_t bytes = 0;
    for (const Move& move : halos) bytes += isDevice(move.from) ? move.count * move.elementSize : 0;
    // Between ranks even a short message takes longer than a step takes to start.
    const std::size_t leastBytesPerPart = machine_.hasProxies() ? 1 : std::size_t{256} << 10;
    hasRunInteriors_ = bytes >= leastBytesPerPart * parts_;
    if (hasRunInteriors_) {
      registry_.mover().executeDuring(halos, [&] {
        forEachPart([&](std::size_t part) {
          runOver(plan_.schedule().front(), part, interiorOf(partition_, part), true);
        });
      });
    } else {
      registry_.mover().execute(halos);
    }
    data_.noteHalos();
  }

  void runPhase(const Phase& phase) {
    switch (phase.kind) {
      case Phase::Kind::runOnEach: return runOnEach(phase);
      case Phase::Kind::gatherTotals:
      case Phase::Kind::handBack: return copyTotals(phase);
      case Phase::Kind::runOnFirst: return runStep(phase, 0, data_.step(phase, 0));
      case Phase::Kind::returnFromFirst: return returnFromFirst(phase);
      case Phase::Kind::selectOnEach: return selectOnEach(phase);
      case Phase::Kind::concatenate: relock(); return data_.concatenate();
      case Phase::Kind::sortOnEach:
      case Phase::Kind::mergeAcross: return runSortPhase(phase);
    }
  }

  void runStep(const Phase& phase, std::size_t part, const Step& step) {
    data_.aroundStep(part, step.overlapsCopies, [&] { machine_.run(partition_.device(part), call_, step); });
    if (phase.writesOutputs) wrote_.store(true, std::memory_order_relaxed);
  }

  /// Runs a map over some of a part's block.
  void runOver(const Phase& phase, std::size_t part, Range elements, bool isInterior) {
    if (elements.empty()) return;
    const std::size_t first = partition_.block(part).begin;
    std::vector<void*> operands(call_.operands.size());
    Step step =
        partOfStep(call_, data_.step(phase, part), {elements.begin - first, elements.end - first}, operands);
    step.overlapsCopies = isInterior;
    runStep(phase, part, step);
  }

  void runRestOfBlock(const Phase& phase, std::size_t part) {
    if (!hasRunInteriors_) return runStep(phase, part, data_.step(phase, part));
    const Range block = partition_.block(part);
    const Range interior = interiorOf(partition_, part);
    runOver(phase, part, {block.begin, interior.begin}, false);
    runOver(phase, part, {interior.end, block.end}, false);
  }

  template <class Task> void forEachPart(const Task& task) {
    if (!machine_.hasProxies()) return deviceSet_.threadPool.run(parts_, task);
    // A proxy only sends a message, so this thread serves them all. This process's own devices are the first,
    // and start last, since at work they take the core that this thread may be bound to.
    for (std::size_t part = parts_; part-- != 0;) task(part);
  }

  void runOnEach(const Phase& phase) {
    const bool isLast = &phase == &plan_.schedule().back();
    forEachPart([&](std::size_t part) {
      runRestOfBlock(phase, part);
      if (isLast && !machine_.hasProxies()) data_.finish(part);
    });
    for (std::size_t part = 0; isLast && machine_.hasProxies() && part < parts_; ++part) data_.finish(part);
  }

  void copyTotals(const Phase& phase) const {
    const std::size_t size = call_.program->accumulatorSize;
    const auto forEachCopy = [&](const auto& visit) {
      for (std::size_t part = 1; part < parts_; ++part) {
        const Range chunks = plan_.chunks(part);
        std::pair to(&data_.backendOf(0), data_.at(0).totals + chunks.begin * size);
        std::pair from(&data_.backendOf(part), data_.at(part).totals);
        if (phase.kind == Phase::Kind::handBack) std::swap(to, from);
        visit(*to.first, to.second, *from.first, from.second, chunks.size() * size);
      }
    };
    CopyFence fence;
    forEachCopy([&](Backend& to, auto /*target*/, Backend& from, auto... /*rest*/) { fence.add(to, from); });
    fence.around([&] { forEachCopy(queueCopy); });
  }

  void returnFromFirst(const Phase& phase) {
    Step step = data_.step(phase, 0);
    step.out = data_.total();
    data_.aroundStep(0, false, [&] {
      if (call_.result == nullptr) return machine_.run(partition_.device(0), call_, step);
      machine_.reduce(partition_.device(0), call_, step, call_.result);
    });
    if (phase.writesOutputs || !call_.scalars.empty()) wrote_.store(true, std::memory_order_relaxed);
    data_.fillScalars();
    for (std::size_t part = 0; part < parts_; ++part) data_.finish(part);
  }

  void selectOnEach(const Phase& phase) {
    deviceSet_.threadPool.run(parts_, [&](std::size_t part) {
      data_.aroundStep(part, false, [&] {
        machine_.reduce(partition_.device(part), call_, data_.step(phase, part),
                        data_.at(part).keptCounts.data());
      });
      data_.finish(part);
    });
  }

  void runSortPhase(const Phase& phase) {
    wrote_.store(true, std::memory_order_relaxed);
    phase.kind == Phase::Kind::sortOnEach ? sort_->sortOnEach() : sort_->mergeAcross();
    if (&phase == &plan_.schedule().back()) forEachPart([&](std::size_t part) { data_.finish(part); });
  }

  /// Makes a farm's task take the machine back. It first waits for its devices, as their next use would do
  /// that with the machine locked, unless no other device could work meanwhile.
  void relock() {
    if (!unlocked_) return;
    for (std::size_t part = 0; part < parts_ && machine_.deviceCount() > 1; ++part) {
      if (Backend& device = data_.backendOf(part); !device.properties().sharesServer) device.wait();
    }
    unlocked_.reset();
  }

  const Call& call_;
  Registry& registry_;
  Machine& machine_ = registry_.machine();
  DeviceSet& deviceSet_ = machine_.deviceSet();
  Plan plan_;
  const Partition& partition_ = plan_.partition();
  std::size_t parts_ = partition_.parts();
  CallData data_;
  std::unique_ptr<ResidentSort> sort_;
  std::optional<CallLocks::Unlocked> unlocked_;
  bool hasRunInteriors_ = false;
  /// Some device has been given a step that writes the outputs.
  std::atomic<bool> wrote_{false};
};

}  // namespace

std::optional<OutOfMemory> runResident(const Call& call, Shares shares, Inspector& inspector,
                                       Registry& registry, CallLocks& locks) {
  bool hasWritten = false;
  const auto runWith = [&](const Layout& layout) {
    ResidentCall resident(call, layout, shares, registry);
    try {
      resident.run(shares, locks);
    } catch (const OutOfMemory&) {
      hasWritten = resident.hasWritten();
      throw;
    }
  };
  try {
    const std::shared_ptr<const Layout> inspected = inspector.layoutOf(call, shares);
    inspected ? runWith(*inspected) : runWith({partitionFor(call, shares)});
    return std::nullopt;
  } catch (const OutOfMemory& shortage) {
    if (hasWritten) throw;
    return shortage;
  }
}

}  // namespace skel::detail
