#include "plan/Fusion.h"

namespace skelc {
namespace {

using Role = Parameter::Role;

bool reduces(const FusedKernel::Stage& stage) { return stage.fusion() == Fusion::total; }
bool isStencil(const FusedKernel::Stage& stage) { return stage.fusion() == Fusion::window; }
bool endsKernel(const FusedKernel::Stage& stage) { return stage.fusion() == Fusion::last; }
bool writesContainer(const FusedKernel::Stage& stage) { return stage.body->entries.front()->writesContainer; }

/// The lengths of the shortest runs that share no container with each other.
std::vector<std::size_t> unrelatedParts(llvm::ArrayRef<Wiring::Call> calls) {
  std::map<std::optional<std::size_t>, std::size_t> lastUse;
  const auto slotsOf = [](const Wiring::Call& call) {
    std::vector<std::optional<std::size_t>> slots = call.inputs;
    slots.push_back(call.output);
    llvm::erase(slots, std::nullopt);
    return slots;
  };
  for (const auto [k, call] : llvm::enumerate(calls)) {
    for (const auto& slot : slotsOf(call)) lastUse[slot] = k;
  }
  std::vector<std::size_t> lengths = {0};
  std::size_t reach = 0;
  for (const auto [k, call] : llvm::enumerate(calls)) {
    if (k > reach) lengths.push_back(0);
    ++lengths.back();
    reach = std::max(reach, k);
    for (const auto& slot : slotsOf(call)) reach = std::max(reach, lastUse[slot]);
  }
  return lengths;
}

void addTraits(FusedKernel& kernel, const FusedKernel::Stage& stage, unsigned runs) {
  const BodyTraits& own = stage.body->traits;
  BodyTraits& traits = kernel.traits;
  traits.relocate(own.relocations, stage.argBlockOffset);
  traits.element.cost += runs * own.element.cost;
  traits.element.loops |= own.element.loops;
  traits.combine.cost += own.combine.cost;
  traits.combine.loops |= own.combine.loops;
  traits.gathers |= own.gathers || (isStencil(stage) && !kernel.isWindowed());
  traits.hasLockstep |= own.hasLockstep;
  traits.sharesWork |= own.sharesWork;
  traits.needsLanes |= own.needsLanes;
  traits.computes |= own.computes;
  traits.skims |= own.skims;
  traits.isIndexed |= own.isIndexed;
  traits.mayFail |= own.mayFail;
  traits.recursive |= own.recursive;
}

/// Works out the kernel's traits, and where each stage has its part of the argument block and of the result.
void layOut(FusedKernel& kernel) {
  std::vector<FusedKernel::Stage>& stages = kernel.stages;
  BodyTraits& traits = kernel.traits;
  // Kernels look for a stencil's Uniform, and for the last stage's Caches, at the start of the argument
  // block.
  for (std::size_t next = 0; next < stages.size(); ++next) {
    FusedKernel::Stage& stage = stages[kernel.isWindowed() ? next : stages.size() - 1 - next];
    stage.argBlockOffset = traits.argBlock.add(stage.body->traits.argBlock);
  }
  for (FusedKernel::Slot& slot : kernel.slots) {
    if (slot.isGathered) slot.gatherOffset = traits.argBlock.add({2 * sizeof(void*), alignof(void*)});
  }
  Layout totals;
  for (const auto [k, stage] : llvm::enumerate(stages)) {
    addTraits(kernel, stage, k < kernel.gatheringStage.value_or(0) ? kernel.windowSize() : 1);
    if (reduces(stage))
      stage.resultOffset = totals.add({stage.body->job->term().size, stage.body->job->term().align});
  }

  const auto runsAlone = [&](const FusedKernel::Stage& stage) {
    return isStencil(stage) || endsKernel(stage) || !stage.body->entries.front()->argBlock.caches.empty() ||
           llvm::any_of(stage.body->job->parameters(), isTooLargeForLanes);
  };
  if (traits.mayFail || llvm::any_of(stages, runsAlone))
    traits.hasLockstep = traits.sharesWork = traits.needsLanes = false;

  // A stencil that gathers its own window runs in the kernel of the calls that feed it.
  const auto reduction = llvm::find_if(stages, reduces);
  const FusedKernel::Stage& last = stages.back();
  traits.pattern = (reduction != stages.end() ? *reduction
                    : isStencil(last)         ? stages.front()
                                              : last)
                       .body->traits.pattern;
  // The kernel's accumulator is then that one call's.
  if (reduction == stages.end() || llvm::count_if(stages, reduces) == 1)
    traits.sliceBytes = (reduction != stages.end() ? *reduction : last).body->traits.sliceBytes;
  if (traits.pattern->schedule == ScheduleKind::scan && last.body->traits.initOffset)
    traits.initOffset = last.argBlockOffset + *last.body->traits.initOffset;
}

/// The kernel for the calls from `first` to `end`, or why there is none.
class Attempt {
 public:
  Attempt(const Wiring& wiring, const std::vector<const BodyPlan*>& bodies, std::size_t first,
          std::size_t end)
      : wiring_(wiring), calls_(llvm::ArrayRef(wiring.calls).slice(first, end - first)) {
    kernel.first = first;
    for (std::size_t position = first; position < end && obstacle == nullptr; ++position)
      add(wiring.calls[position], *bodies[position]);
    for (const auto& [slot, own] : own_)
      kernel.slots[own].isStored = kernel.slots[own].isWritten && !isDead(slot);
    for (const auto check : {&Attempt::checkStencil, &Attempt::checkOrder, &Attempt::checkWorth}) {
      if (obstacle == nullptr) obstacle = (this->*check)();
    }
    if (obstacle == nullptr) layOut(kernel);
  }

  FusedKernel kernel;
  const char* obstacle = nullptr;

 private:
  void add(const Wiring::Call& call, const BodyPlan& body) {
    FusedKernel::Stage& stage = kernel.stages.emplace_back(FusedKernel::Stage{&body, {}});
    if (!body.entries.front()->sums.empty())
      obstacle = "the code after a forEach may read the variables that it sums into";
    if (body.entries.front()->formula.mustBeApart())
      obstacle = "an update in place is tested by itself, before it changes anything";
    if (isStencil(stage) && kernel.stages.size() > 1) startGathering(call);
    std::size_t input = 0;
    for (const auto [k, parameter] : llvm::enumerate(body.job->parameters())) {
      if (parameter.role == Role::uniform || k >= body.job->firstTerm()) continue;
      FusedKernel::Use use{std::nullopt, parameter.role != Role::result, body.entries.front()->writes[k]};
      if (parameter.role == Role::result) {
        use = {ownSlot(call.output.value_or(0), parameter.type), false, true};
      } else if (const std::optional<std::size_t> slot = call.inputs[input++];
                 slot && parameter.role != Role::index) {
        use.slot = ownSlot(*slot, parameter.type);
        kernel.slots[*use.slot].isLoaded |= !kernel.slots[*use.slot].isWritten;
      } else if (parameter.role != Role::index) {
        obstacle = "skelc cannot tell its inputs apart";
      }
      stage.uses.push_back(use);
    }
    for (const FusedKernel::Use& use : stage.uses) {
      if (!use.slot) continue;
      if (kernel.gatheringStage && use.reads && windowOnly_.contains(*use.slot))
        obstacle = "what feeds a stencil cannot feed another call too";
      if (use.reads && use.writes &&
          llvm::count_if(stage.uses, [&](const auto& other) { return other.slot == use.slot; }) > 1)
        obstacle = "forEach has one container under two names";
      kernel.slots[*use.slot].isWritten |= use.writes;
    }
  }

  void startGathering(const Wiring::Call& stencil) {
    const auto made = own_.find(stencil.inputs.front().value_or(SIZE_MAX));
    if (kernel.gatheringStage || made == own_.end() || !kernel.slots[made->second].isWritten) {
      obstacle = "a stencil only joins the calls that make its input";
      return;
    }
    kernel.gatheringStage = kernel.stages.size() - 1;
    kernel.windowSlot = made->second;
    for (const auto [own, slot] : llvm::enumerate(kernel.slots)) {
      slot.isGathered = std::exchange(slot.isLoaded, false);
      if (slot.isWritten) windowOnly_.insert(own);
    }
  }

  std::size_t ownSlot(std::size_t slot, const ValueType& type) {
    const auto [known, isNew] = own_.try_emplace(slot, kernel.slots.size());
    if (isNew) kernel.slots.push_back({type});
    const ValueType& first = kernel.slots[known->second].type;
    if (first.size != type.size || first.align != type.align || first.scalar != type.scalar)
      obstacle = "they see one container as two types";
    return known->second;
  }

  /// Whether a result is made here and used nowhere else.
  [[nodiscard]] bool isDead(std::size_t slot) const {
    std::size_t uses = 0;
    bool isMadeHere = false;
    for (const auto [call, stage] : llvm::zip(calls_, kernel.stages)) {
      uses += llvm::count(call.inputs, slot) + (call.output == slot && !call.isNew ? 1 : 0);
      isMadeHere |= call.output == slot && call.isNew;
    }
    return isMadeHere && wiring_.slots[slot].uses == uses;
  }

  [[nodiscard]] bool stores(const FusedKernel::Stage& stage) const {
    return llvm::any_of(stage.uses, [&](const FusedKernel::Use& use) {
      return use.writes && use.slot && kernel.slots[*use.slot].isStored;
    });
  }

  [[nodiscard]] const char* checkStencil() const {
    const auto stencil = llvm::find_if(kernel.stages, isStencil);
    if (stencil == kernel.stages.end()) return nullptr;
    if (llvm::count_if(kernel.stages, isStencil) > 1) return "a stencil needs all of the one before it";
    if (stencil + 1 != kernel.stages.end() && llvm::none_of(kernel.stages, reduces))
      return "a stencil is faster in a kernel of its own";
    const StencilShape shape = stencil->body->job->stencil().value_or(StencilShape{});
    if (shape.rank > 2) return "a stencil of three or four dimensions is faster in a kernel of its own";
    if (!kernel.gatheringStage) {
      const bool isSmall =
          stencil->body->traits.element.unrolls() && std::max(shape.rowRadius, shape.colRadius) <= 2;
      return isSmall ? nullptr : "a large stencil is faster on tiles, in a kernel of its own";
    }
    Effort effort;
    for (const FusedKernel::Stage& stage : llvm::make_range(kernel.stages.begin(), stencil)) {
      if (stores(stage) || reduces(stage) || stage.body->traits.gathers)
        return "a stencil needs its input in memory here";
      effort.cost += stage.body->traits.element.cost;
      effort.loops |= stage.body->traits.element.loops;
    }
    constexpr std::uint64_t widestGathered = 4;
    if (shape.rank > 1 || shape.colRadius > widestGathered || effort.isHeavy() || effort.isBusy())
      return "computing the stencil's input again for each neighbour would cost more than storing it";
    return nullptr;
  }

  [[nodiscard]] const char* checkOrder() const {
    bool hasStored = false;
    bool changesContainer = false;
    bool mayFail = false;
    for (const auto [call, stage] : llvm::zip(calls_, kernel.stages)) {
      const bool isLast = &stage == &kernel.stages.back();
      if (stage.body->traits.prints) return "a function prints";
      if (hasStored && stage.body->traits.gathers)
        return "its function may read any element of what an earlier call writes";
      if ((writesContainer(stage) || endsKernel(stage)) && (!isLast || llvm::any_of(kernel.stages, reduces)))
        return "a call that writes to a captured container must be complete before the next";
      if (endsKernel(stage) && hasStored) return "a scan or filter cannot also store its input";
      hasStored |= stores(stage);
      changesContainer |= writesContainer(stage) || (!call.isNew && (call.output || stores(stage)));
      mayFail |= stage.body->traits.mayFail;
    }
    return mayFail && changesContainer
               ? "a function can fail a check, which must leave the same containers changed"
               : nullptr;
  }

  [[nodiscard]] const char* checkWorth() const {
    constexpr std::uint64_t mostTotalBytes = 128;
    constexpr std::size_t mostSlots = 64;
    std::uint64_t totalBytes = 0;
    for (const FusedKernel::Stage& stage : llvm::make_filter_range(kernel.stages, reduces))
      totalBytes += stage.body->job->term().size;
    const auto reductions = llvm::count_if(kernel.stages, reduces);
    if ((reductions > 1 && totalBytes > mostTotalBytes) || kernel.slots.size() > mostSlots)
      return "their values would not fit a thread's registers";
    return reductions == 0 && unrelatedParts(calls_).size() > 1 ? "they share no container" : nullptr;
  }

  const Wiring& wiring_;
  llvm::ArrayRef<Wiring::Call> calls_;
  /// The kernel's slot for each of the group's.
  std::map<std::size_t, std::size_t> own_;
  std::set<std::size_t> windowOnly_;
};

}  // namespace

FusionPlan planFusion(const Wiring& wiring, const std::vector<const BodyPlan*>& bodies) {
  FusionPlan plan{{}, std::vector<const char*>(bodies.size())};
  std::vector<FusedKernel> parts;
  for (std::size_t first = 0, end = 0; first < bodies.size(); first = end) {
    for (end = bodies.size(); end > first + 1; --end) {
      Attempt attempt(wiring, bodies, first, end);
      if (attempt.obstacle != nullptr) {
        plan.obstacles[end - 1] = attempt.obstacle;
        continue;
      }
      plan.all.push_back(std::move(attempt.kernel));
      std::fill(&plan.obstacles[first] + 1, &plan.obstacles[first] + (end - first), nullptr);
      break;
    }
    std::size_t start = first;
    for (const std::size_t length : unrelatedParts(llvm::ArrayRef(wiring.calls).slice(first, end - first))) {
      if (length > 1 && length < end - first) {
        if (Attempt part(wiring, bodies, start, start + length); part.obstacle == nullptr)
          parts.push_back(std::move(part.kernel));
      }
      start += length;
    }
  }
  llvm::append_range(plan.all, parts);
  return plan;
}

}  // namespace skelc
