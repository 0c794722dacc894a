#include "fusion/Passes.h"

namespace skelc {
namespace {

using Role = Parameter::Role;

bool reduces(const FusedPass::Stage& stage) { return stage.body->job->pattern == "reduce"; }
bool isStencil(const FusedPass::Stage& stage) { return stage.body->job->stencil.has_value(); }
bool endsPass(const FusedPass::Stage& stage) {
  return !reduces(stage) && !isStencil(stage) && stage.body->job->pattern != "map";
}
bool writesContainer(const FusedPass::Stage& stage) { return stage.body->entries.front()->writesContainer; }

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

/// The pass for the calls from `first` to `end`, or why there is none.
class Attempt {
 public:
  Attempt(const Wiring& wiring, const std::vector<const Body*>& bodies, std::size_t first, std::size_t end)
      : wiring_(wiring), calls_(llvm::ArrayRef(wiring.calls).slice(first, end - first)) {
    pass.first = first;
    for (std::size_t position = first; position < end && obstacle == nullptr; ++position)
      add(wiring.calls[position], *bodies[position]);
    for (const auto& [slot, own] : own_)
      pass.slots[own].isStored = pass.slots[own].isWritten && !isDead(slot);
    for (const auto check : {&Attempt::checkStencil, &Attempt::checkOrder, &Attempt::checkWorth}) {
      if (obstacle == nullptr) obstacle = (this->*check)();
    }
  }

  FusedPass pass;
  const char* obstacle = nullptr;

 private:
  void add(const Wiring::Call& call, const Body& body) {
    FusedPass::Stage& stage = pass.stages.emplace_back(FusedPass::Stage{&body, {}});
    if (isStencil(stage) && pass.stages.size() > 1) startGathering(call);
    std::size_t input = 0;
    for (const auto [k, parameter] : llvm::enumerate(body.job->entries.front().parameters)) {
      if (parameter.role == Role::given ||
          (parameter.role == Role::result && (reduces(stage) || endsPass(stage))))
        continue;
      FusedPass::Use use{std::nullopt, parameter.role != Role::result, body.entries.front()->writes[k]};
      if (parameter.role == Role::result) {
        use = {ownSlot(call.output.value_or(0), parameter.type), false, true};
      } else if (const std::optional<std::size_t> slot = call.inputs[input++];
                 slot && parameter.role != Role::index) {
        use.slot = ownSlot(*slot, parameter.type);
        pass.slots[*use.slot].isLoaded |= !pass.slots[*use.slot].isWritten;
      } else if (parameter.role != Role::index) {
        obstacle = "skelc cannot tell its inputs apart";
      }
      stage.uses.push_back(use);
    }
    for (const FusedPass::Use& use : stage.uses) {
      if (!use.slot) continue;
      if (pass.gatheringStage && use.reads && windowOnly_.contains(*use.slot))
        obstacle = "what feeds a stencil cannot feed another call too";
      if (use.reads && use.writes &&
          llvm::count_if(stage.uses, [&](const auto& other) { return other.slot == use.slot; }) > 1)
        obstacle = "forEach has one container under two names";
      pass.slots[*use.slot].isWritten |= use.writes;
    }
  }

  void startGathering(const Wiring::Call& stencil) {
    const auto made = own_.find(stencil.inputs.front().value_or(SIZE_MAX));
    if (pass.gatheringStage || made == own_.end() || !pass.slots[made->second].isWritten) {
      obstacle = "a stencil only joins the calls that make its input";
      return;
    }
    pass.gatheringStage = pass.stages.size() - 1;
    pass.windowSlot = made->second;
    for (const auto [own, slot] : llvm::enumerate(pass.slots)) {
      slot.isGathered = std::exchange(slot.isLoaded, false);
      if (slot.isWritten) windowOnly_.insert(own);
    }
  }

  std::size_t ownSlot(std::size_t slot, const ValueType& type) {
    const auto [known, isNew] = own_.try_emplace(slot, pass.slots.size());
    if (isNew) pass.slots.push_back({type});
    if (spell(pass.slots[known->second].type) != spell(type))
      obstacle = "they see one container as two types";
    return known->second;
  }

  /// Whether a result is made here and used nowhere else.
  [[nodiscard]] bool isDead(std::size_t slot) const {
    std::size_t uses = 0;
    bool isMadeHere = false;
    for (const auto [call, stage] : llvm::zip(calls_, pass.stages)) {
      uses += llvm::count(call.inputs, slot) + (call.output == slot && !call.isNew ? 1 : 0);
      isMadeHere |= call.output == slot && call.isNew;
    }
    return isMadeHere && wiring_.slots[slot].uses == uses;
  }

  [[nodiscard]] bool stores(const FusedPass::Stage& stage) const {
    return llvm::any_of(stage.uses, [&](const FusedPass::Use& use) {
      return use.writes && use.slot && pass.slots[*use.slot].isStored;
    });
  }

  [[nodiscard]] const char* checkStencil() const {
    const auto stencil = llvm::find_if(pass.stages, isStencil);
    if (stencil == pass.stages.end()) return nullptr;
    if (llvm::count_if(pass.stages, isStencil) > 1) return "a stencil needs all of the one before it";
    if (stencil + 1 != pass.stages.end() && llvm::none_of(pass.stages, reduces))
      return "a stencil is faster in a kernel of its own";
    if (!pass.gatheringStage) return nullptr;
    const StencilShape shape = stencil->body->job->stencil.value_or(StencilShape{});
    Effort effort;
    for (const FusedPass::Stage& stage : llvm::make_range(pass.stages.begin(), stencil)) {
      if (stores(stage) || reduces(stage) || stage.body->traits.gathers)
        return "a stencil needs its input in memory here";
      effort.cost += stage.body->traits.element.cost;
      effort.loops |= stage.body->traits.element.loops;
    }
    constexpr std::uint64_t widestGathered = 4;
    if (shape.isGrid || shape.colRadius > widestGathered || effort.isHeavy() || effort.isBusy())
      return "computing the stencil's input again for each neighbour would cost more than storing it";
    return nullptr;
  }

  [[nodiscard]] const char* checkOrder() const {
    bool hasStored = false;
    bool changesContainer = false;
    bool mayFail = false;
    for (const auto [call, stage] : llvm::zip(calls_, pass.stages)) {
      const bool isLast = &stage == &pass.stages.back();
      if (stage.body->traits.prints) return "a function prints";
      if (hasStored && stage.body->traits.gathers)
        return "its function may read any element of what an earlier call writes";
      if ((writesContainer(stage) || endsPass(stage)) && (!isLast || llvm::any_of(pass.stages, reduces)))
        return "a call that writes to a captured container must be complete before the next";
      if (endsPass(stage) && hasStored) return "a scan or filter cannot also store its input";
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
    for (const FusedPass::Stage& stage : llvm::make_filter_range(pass.stages, reduces))
      totalBytes += stage.body->job->entries.front().parameters.back().type.size;
    const auto reductions = llvm::count_if(pass.stages, reduces);
    if ((reductions > 1 && totalBytes > mostTotalBytes) || pass.slots.size() > mostSlots)
      return "their values would not fit a thread's registers";
    return reductions == 0 && unrelatedParts(calls_).size() > 1 ? "they share no container" : nullptr;
  }

  const Wiring& wiring_;
  llvm::ArrayRef<Wiring::Call> calls_;
  /// The pass's slot for each of the group's.
  std::map<std::size_t, std::size_t> own_;
  std::set<std::size_t> windowOnly_;
};

}  // namespace

Passes choosePasses(const Wiring& wiring, const std::vector<const Body*>& bodies) {
  Passes passes{{}, std::vector<const char*>(bodies.size())};
  std::vector<FusedPass> parts;
  for (std::size_t first = 0, end = 0; first < bodies.size(); first = end) {
    for (end = bodies.size(); end > first + 1; --end) {
      Attempt attempt(wiring, bodies, first, end);
      if (attempt.obstacle != nullptr) {
        passes.obstacles[end - 1] = attempt.obstacle;
        continue;
      }
      passes.all.push_back(std::move(attempt.pass));
      std::fill(&passes.obstacles[first] + 1, &passes.obstacles[first] + (end - first), nullptr);
      break;
    }
    std::size_t start = first;
    for (const std::size_t length : unrelatedParts(llvm::ArrayRef(wiring.calls).slice(first, end - first))) {
      if (length > 1 && length < end - first) {
        if (Attempt part(wiring, bodies, start, start + length); part.obstacle == nullptr)
          parts.push_back(std::move(part.pass));
      }
      start += length;
    }
  }
  llvm::append_range(passes.all, parts);
  return passes;
}

}  // namespace skelc
