#include "plan/Fusion.h"

#include <set>

namespace skelc {
namespace {

using Role = Parameter::Role;
using Gathers = skel::detail::Gathering::Kind;

bool reduces(const FusedKernel::Stage& stage) { return stage.fusion() == Fusion::total; }
bool isStencil(const FusedKernel::Stage& stage) { return stage.fusion() == Fusion::window; }
bool endsKernel(const FusedKernel::Stage& stage) { return stage.body->job->pattern.endsKernel(); }
bool writesContainer(const FusedKernel::Stage& stage) { return stage.body->entries.front()->writesContainer; }

bool hasBindings(const BodyPlan& body) {
  return llvm::any_of(body.entries,
                      [](const EntryPlan* entry) { return !entry->argBlock.containers.empty(); });
}

/// The lengths of the shortest runs that share no container with each other.
std::vector<std::size_t> unrelatedParts(llvm::ArrayRef<Chain::Call> calls) {
  std::map<std::optional<std::size_t>, std::size_t> lastUse;
  const auto slotsOf = [](const Chain::Call& call) {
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

void addTraits(FusedKernel& kernel, const FusedKernel::Stage& stage) {
  const BodyTraits& own = stage.body->traits;
  BodyTraits& traits = kernel.traits;
  traits.relocate(own.relocations, stage.argBlockOffset);
  const unsigned runs = !stage.isGathered                          ? 1
                        : kernel.gathering.kind == Gathers::window ? kernel.windowSize()
                        : kernel.gathering.kind == Gathers::keys   ? 2
                                                                   : 1;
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

/// Gives each gathered slot its pointers: two as a Stencil has them, or for lines one for each operand.
void layOutSources(FusedKernel& kernel) {
  constexpr Layout pointer{sizeof(void*), alignof(void*)};
  Layout& argBlock = kernel.traits.argBlock;
  if (kernel.takesLines()) kernel.sourcesOffset = argBlock.add(pointer);
  for (FusedKernel::Slot& slot : kernel.slots) {
    if (!slot.isGathered) continue;
    slot.gatherOffset = argBlock.add(pointer);
    if (!kernel.takesLines()) argBlock.add(pointer);
  }
}

/// Works out the kernel's traits, and where each stage has its part of the argument block and of the result.
void layOut(FusedKernel& kernel) {
  std::vector<FusedKernel::Stage>& stages = kernel.stages;
  BodyTraits& traits = kernel.traits;
  // Kernels look for a stencil's Uniform, and for the last stage's Uniform or Caches, at the start of the
  // argument block.
  for (std::size_t next = 0; next < stages.size(); ++next) {
    FusedKernel::Stage& stage = stages[kernel.isWindowed() ? next : stages.size() - 1 - next];
    stage.argBlockOffset = traits.argBlock.add(stage.body->traits.argBlock);
  }
  layOutSources(kernel);
  Layout totals;
  for (FusedKernel::Stage& stage : stages) {
    addTraits(kernel, stage);
    if (reduces(stage))
      stage.resultOffset = totals.add({stage.body->job->term().size, stage.body->job->term().align});
  }

  const auto runsAlone = [&](const FusedKernel::Stage& stage) {
    return isStencil(stage) || endsKernel(stage) || !stage.body->entries.front()->argBlock.caches.empty() ||
           llvm::any_of(stage.body->job->parameters(), isTooLargeForLanes);
  };
  if (traits.mayFail || llvm::any_of(stages, runsAlone))
    traits.hasLockstep = traits.sharesWork = traits.needsLanes = false;
  const auto hasRank = [](unsigned rank) {
    return [rank](const FusedKernel::Stage& stage) { return stage.body->traits.rank >= rank; };
  };
  traits.usesCell =
      kernel.takesLines() && llvm::any_of(stages, hasRank(2)) && llvm::none_of(stages, hasRank(3));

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
  Attempt(const Chain& chain, const std::vector<const BodyPlan*>& bodies, std::size_t first, std::size_t end)
      : chain_(chain), calls_(llvm::ArrayRef(chain.calls).slice(first, end - first)) {
    kernel.first = first;
    if (llvm::is_contained(llvm::ArrayRef(bodies).slice(first, end - first), nullptr)) {
      obstacle = {{}, "its function pointers allow too many combinations"};
      return;
    }
    for (std::size_t position = first; position < end; ++position)
      add(chain.calls[position], *bodies[position]);
    for (const auto& [slot, own] : own_)
      kernel.slots[own].isStored = kernel.slots[own].isWritten && !isDead(slot);
    const char* why = nullptr;
    for (const auto check : {&Attempt::checkWaiting, &Attempt::checkOrder, &Attempt::findSources,
                             &Attempt::checkStencil, &Attempt::checkGathered, &Attempt::checkWorth}) {
      if (why == nullptr) why = (this->*check)();
    }
    const auto late = llvm::find_if(calls_, [&](const Chain::Call& call) { return call.deadline < end; });
    if (late != calls_.end()) {
      obstacle = late->interruption;
    } else if (why != nullptr) {
      obstacle = {{}, why};
    } else {
      layOut(kernel);
    }
  }

  FusedKernel kernel;
  std::optional<Note> obstacle;

 private:
  void add(const Chain::Call& call, const BodyPlan& body) {
    FusedKernel::Stage& stage = kernel.stages.emplace_back(FusedKernel::Stage{&body, {}});
    if (!body.entries.front()->sums.empty())
      flaw_ = "the code after a forEach may read the variables that it sums into";
    if (llvm::any_of(body.entries, std::mem_fn(&EntryPlan::followsPointers)))
      flaw_ = "what lies behind a raw pointer is found and moved at each call";
    if (body.entries.front()->formula.mustBeApart())
      flaw_ = "an update in place is tested by itself, before it changes anything";
    if (hasBindings(body)) captured_.insert(call.captures.begin(), call.captures.end());
    if (llvm::any_of(call.captures,
                     [&](std::size_t slot) { return hasBindings(body) && scalars_.contains(slot); }) ||
        (reduces(stage) && call.output && !scalars_.insert(*call.output).second))
      flaw_ = "it uses a Scalar that an earlier call makes";
    if (isStencil(stage) || stage.fusion() == Fusion::keyed || stage.fusion() == Fusion::lines)
      addBoundInput(call.inputs.front(), stage);

    std::size_t input = 0;
    for (const auto [k, parameter] : llvm::enumerate(body.job->parameters())) {
      if (parameter.role == Role::uniform || k >= body.job->firstTerm()) continue;
      FusedKernel::Use use{std::nullopt, parameter.role != Role::result, body.entries.front()->writes[k]};
      if (parameter.role == Role::result) {
        use = {ownSlot(call.output.value_or(0), parameter.type), false, true};
      } else if (const std::optional<std::size_t> slot = call.inputs[input++];
                 slot && parameter.role != Role::index) {
        use.slot = ownSlot(*slot, parameter.type);
      } else if (parameter.role != Role::index) {
        flaw_ = "it has to store its indices first";
      }
      stage.uses.push_back(use);
    }
    for (const FusedKernel::Use& use : stage.uses) {
      if (!use.slot) continue;
      if (use.reads && use.writes &&
          llvm::count_if(stage.uses, [&](const auto& other) { return other.slot == use.slot; }) > 1)
        flaw_ = "forEach has one container under two names";
      kernel.slots[*use.slot].isWritten |= use.writes;
    }
  }

  /// For an input that a stage reads through its Uniform.
  void addBoundInput(std::optional<std::size_t> slot, const FusedKernel::Stage& stage) {
    const auto made = own_.find(slot.value_or(SIZE_MAX));
    const Gathers kind = isStencil(stage)                  ? Gathers::window
                         : stage.fusion() == Fusion::keyed ? Gathers::keys
                                                           : Gathers::lines;
    if (kernel.gathering.kind != Gathers::none || (kernel.isWindowed() && kernel.stages.size() > 1)) {
      flaw_ = "a stencil needs all of the one before it";
    } else if (made != own_.end() && kernel.slots[made->second].isWritten) {
      kernel.gathering = {kind, kernel.stages.size() - 1, made->second, 0};
      kernel.gathering.radius = static_cast<std::int64_t>(kernel.stencil().colRadius);
    } else if (kind != Gathers::keys && kernel.stages.size() > 1) {
      flaw_ = "it only joins the calls that make its input";
    } else if (slot) {
      captured_.insert(*slot);
    }
  }

  std::size_t ownSlot(std::size_t slot, const ValueType& type) {
    const auto [known, isNew] = own_.try_emplace(slot, kernel.slots.size());
    if (isNew) kernel.slots.push_back({type});
    const ValueType& first = kernel.slots[known->second].type;
    if (first.size != type.size || first.align != type.align || first.scalar != type.scalar)
      flaw_ = "they see one container as two types";
    return known->second;
  }

  /// Whether a result is made here and used nowhere else.
  [[nodiscard]] bool isDead(std::size_t slot) const {
    return chain_.slots[slot].lastUser.value_or(SIZE_MAX) < kernel.first + calls_.size() &&
           llvm::any_of(calls_, [&](const Chain::Call& call) { return call.output == slot && call.isNew; });
  }

  [[nodiscard]] bool stores(const FusedKernel::Stage& stage) const {
    return llvm::any_of(stage.uses, [&](const FusedKernel::Use& use) {
      return use.writes && use.slot && kernel.slots[*use.slot].isStored;
    });
  }

  /// Some calls can only wait within their group.
  const char* checkWaiting() {
    for (const auto [call, stage] : llvm::zip(calls_.drop_back(), kernel.stages)) {
      if (stage.body->traits.prints || kernel.stages.back().body->traits.prints) return "a function prints";
      if (call.group && call.group == calls_.back().group) continue;
      if (call.isAwaited) return "the host needs the result of the first";
      if (call.usesHostMemory) return "a call that uses host memory only waits for calls in its own function";
      if (stage.body->traits.mayFail)
        return "a call that can fail a check only waits for calls in its own function";
    }
    return flaw_;
  }

  const char* checkOrder() {
    if (llvm::any_of(own_, [&](const auto& slot) {
          return kernel.slots[slot.second].isWritten && captured_.contains(slot.first);
        }))
      return "one may read any element of what another writes";
    bool hasStored = false;
    bool changesContainer = false;
    bool mayFail = false;
    for (const auto [call, stage] : llvm::zip(calls_, kernel.stages)) {
      const bool isLast = &stage == &kernel.stages.back();
      if ((writesContainer(stage) || endsKernel(stage)) && (!isLast || llvm::any_of(kernel.stages, reduces)))
        return "the first must be complete before the second can start";
      if (endsKernel(stage) && hasStored)
        return "its kernel cannot also store its input, which is needed later";
      hasStored |= stores(stage);
      changesContainer |= writesContainer(stage) || (!call.isNew && (call.output || stores(stage)));
      mayFail |= stage.body->traits.mayFail;
    }
    return mayFail && changesContainer
               ? "a function can fail a check, which must leave the same containers changed"
               : nullptr;
  }

  /// Follows the stages back from what the gathering one asks for, and from the rest, to the slots in memory.
  const char* findSources() {
    const bool gathers = kernel.gathering.kind != Gathers::none;
    std::set<std::size_t> gathered;
    std::set<std::size_t> loaded;
    for (std::size_t k = kernel.stages.size(); k-- != 0;) {
      FusedKernel::Stage& stage = kernel.stages[k];
      const auto supplies = [&](std::set<std::size_t>& wanted) {
        return llvm::count_if(stage.uses, [&](const FusedKernel::Use& use) {
                 return use.writes && use.slot && wanted.erase(*use.slot) != 0;
               }) != 0;
      };
      stage.isGathered = supplies(gathered);
      stage.isElementwise = supplies(loaded) || !stage.isGathered;
      for (const FusedKernel::Use& use : stage.uses) {
        if (use.slot && use.reads && stage.isGathered) gathered.insert(*use.slot);
        if (use.slot && use.reads && stage.isElementwise && stage.fusion() != Fusion::lines)
          loaded.insert(*use.slot);
      }
      if (gathers && k == kernel.gathering.stage) gathered.insert(kernel.gathering.slot);
      if (kernel.takesLines() && stage.isElementwise && k != kernel.gathering.stage)
        return "it only joins the calls that make its input";
      if (stage.isGathered && stage.isElementwise && kernel.gathering.kind == Gathers::window)
        return "what feeds a stencil cannot feed another call too";
    }
    for (const std::size_t slot : gathered) kernel.slots[slot].isGathered = true;
    for (const std::size_t slot : loaded) kernel.slots[slot].isLoaded = true;
    return nullptr;
  }

  const char* checkStencil() {
    const auto stencil = llvm::find_if(kernel.stages, isStencil);
    if (stencil == kernel.stages.end()) return nullptr;
    if (stencil + 1 != kernel.stages.end() && llvm::none_of(kernel.stages, reduces))
      return "a stencil is faster in a kernel of its own";
    const StencilShape shape = stencil->body->job->stencil().value_or(StencilShape{});
    if (shape.rank > 2) return "a stencil of three or four dimensions is faster in a kernel of its own";
    if (kernel.isWindowed()) {
      const bool isSmall =
          stencil->body->traits.element.unrolls() && std::max(shape.rowRadius, shape.colRadius) <= 2;
      return isSmall ? nullptr : "a large stencil is faster on tiles, in a kernel of its own";
    }
    constexpr std::uint64_t widestGathered = 4;
    return shape.rank > 1 || shape.colRadius > widestGathered ? costsMore : nullptr;
  }

  const char* checkGathered() {
    constexpr const char* needsMemory = "it needs its input in memory here";
    if (llvm::any_of(kernel.slots,
                     [](const FusedKernel::Slot& slot) { return slot.isGathered && slot.isWritten; }))
      return needsMemory;
    Effort effort;
    for (const FusedKernel::Stage& stage : kernel.stages) {
      if (!stage.isGathered) continue;
      const BodyTraits& traits = stage.body->traits;
      if (stores(stage) || (kernel.gathering.kind == Gathers::window && traits.gathers) ||
          (kernel.gathering.kind == Gathers::keys && traits.mayFail))
        return needsMemory;
      effort.cost += traits.element.cost;
      effort.loops |= traits.element.loops;
    }
    return !kernel.takesLines() && (effort.isHeavy() || effort.isBusy()) ? costsMore : nullptr;
  }

  const char* checkWorth() {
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

  static constexpr const char* costsMore =
      "computing its input again for each neighbour would cost more than storing it";

  const Chain& chain_;
  llvm::ArrayRef<Chain::Call> calls_;
  /// The kernel's slot for each of the chain's.
  std::map<std::size_t, std::size_t> own_;
  /// The chain's slots that a stage reads at any element, and those that take totals.
  std::set<std::size_t> captured_;
  std::set<std::size_t> scalars_;
  /// What has been found against the kernel while its stages were added.
  const char* flaw_ = nullptr;
};

/// Divides the calls from `first` to `last` into the fewest passes, and then the fewest stored results.
/// `obstacles` gets why each pass has ended.
void addBestRuns(const Chain& chain, const std::vector<const BodyPlan*>& bodies, std::size_t first,
                 std::size_t last, std::vector<FusedKernel>& kernels,
                 std::vector<std::optional<Note>>& obstacles) {
  /// The best way from one call on.
  struct Way {
    std::pair<std::size_t, std::size_t> passesAndStores;
    std::optional<FusedKernel> kernel;
  };
  std::map<std::size_t, Way> ways = {{last, {}}};
  for (std::size_t begin = last; begin-- != first;) {
    const auto costUpTo = [&](std::size_t end, std::size_t stores) {
      return std::pair(ways[end].passesAndStores.first + 1, ways[end].passesAndStores.second + stores);
    };
    const bool stores = bodies[begin] != nullptr && !bodies[begin]->accumulator;
    Way& best = ways[begin] = {costUpTo(begin + 1, stores ? 1 : 0), std::nullopt};
    for (std::size_t end = begin + 2; end <= std::min(last, begin + skel::detail::mostInChain); ++end) {
      Attempt attempt(chain, bodies, begin, end);
      const auto cost =
          costUpTo(end, llvm::count_if(attempt.kernel.slots, std::mem_fn(&FusedKernel::Slot::isStored)));
      if (!attempt.obstacle && cost <= best.passesAndStores) best = {cost, std::move(attempt.kernel)};
    }
  }
  for (std::size_t end = first; first < last; first = end) {
    std::optional<FusedKernel>& kernel = ways[first].kernel;
    end += kernel ? kernel->stages.size() : 1;
    if (kernel) kernels.push_back(std::move(*kernel));
    if (end == last) break;
    obstacles[end] = end - first == skel::detail::mostInChain
                         ? Note{{}, "too many calls are fused already"}
                         : Attempt(chain, bodies, first, end + 1)
                               .obstacle.value_or(Note{{}, "it saves more with the calls after it"});
  }
}

}  // namespace

FusionPlan planFusion(const Chain& chain, const std::vector<const BodyPlan*>& bodies) {
  FusionPlan plan{{}, std::vector<std::optional<Note>>(bodies.size())};
  addBestRuns(chain, bodies, 0, bodies.size(), plan.all, plan.obstacles);

  std::vector<std::optional<Note>> unreported(bodies.size());
  for (std::size_t first = 0, end = 0; first < bodies.size(); first = end) {
    for (end = first + 1; end < bodies.size() && chain.calls[first].group &&
                          chain.calls[end].group == chain.calls[first].group;)
      ++end;
    addBestRuns(chain, bodies, first, end, plan.all, unreported);
  }
  for (std::size_t k = 0, whole = plan.all.size(); k < whole; ++k) {
    std::size_t start = plan.all[k].first;
    for (const std::size_t length :
         unrelatedParts(llvm::ArrayRef(chain.calls).slice(start, plan.all[k].stages.size()))) {
      addBestRuns(chain, bodies, start, start + length, plan.all, unreported);
      start += length;
    }
  }
  std::set<std::pair<std::size_t, std::size_t>> seen;
  llvm::erase_if(plan.all, [&](const FusedKernel& kernel) {
    return !seen.emplace(kernel.first, kernel.stages.size()).second;
  });
  return plan;
}

}  // namespace skelc
