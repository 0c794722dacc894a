#include "api/fusion_match.hpp"

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/storage/storage.hpp>

#include <algorithm>

namespace skel::detail {
namespace {

/// Elements of a container or of host memory.
struct Run {
  const Operand* operand;
  std::size_t count;
};

bool overlap(Run a, Run b) {
  if (a.operand->storage == nullptr) std::swap(a, b);
  // Another thread's first read may be giving the container its host memory.
  std::unique_lock<Storage> guard;
  if (a.operand->storage != nullptr && b.operand->storage == nullptr)
    guard = std::unique_lock(*a.operand->storage);
  return overlap(*a.operand, a.count, *b.operand, b.count);
}

bool areSame(const Operand& a, const Operand& b) {
  return a.storage == b.storage && a.first == b.first && a.host == b.host;
}

Binding shifted(Binding binding, std::size_t offset) {
  const auto shift = [&](std::size_t& slot) { slot += slot == Binding::none ? 0 : offset; };
  shift(binding.beginAt);
  shift(binding.shadowAt);
  shift(binding.capacityAt);
  for (std::size_t& slot : binding.endsAt) shift(slot);
  shift(binding.subscripts.argumentsAt);
  shift(binding.subscripts.uniformAt);
  binding.subscripts.isFused = true;
  return binding;
}

std::uint64_t wordOfUniform(const RecordedCall& recorded, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, &recorded.argBlock[offset], sizeof word);
  return word;
}

/// Whether a failed pass could spoil anything by writing to it.
bool hasValues(const Operand& operand) {
  const Storage* const storage = operand.storage;
  return storage == nullptr || storage->residence() != nullptr || storage->onHost() ||
         storage->fillValue() != nullptr;
}

}  // namespace

bool hasStagesFor(const FusedProgram& chain, CallList calls) {
  std::bitset<mostInChain> taken;
  return std::ranges::all_of(calls, [&](const RecordedCall* recorded) {
    for (std::size_t k = 0; k < chain.stages.size(); ++k) {
      if (taken[k] || chain.stages[k].program != recorded->call.program->id) continue;
      taken.set(k);
      return true;
    }
    return false;
  });
}

const char* Match::fuse(RecordedCall& fused) {
  slots_.extendTo(chain_.slots.size());
  if (!assign(length_)) return "they do not pass on their containers as skelc guessed";
  count_ = chain_.gathering.kind != Gathering::Kind::none ? gatheredInput().front().count
                                                          : calls_.front()->call.count;
  if (!haveShapes()) return "their shapes differ";
  list(fused);
  if (hasAliases(fused.bindings)) return "what one writes reaches another under a second name";
  if (usesOwnScalar()) return "one uses a Scalar that another makes";
  if (chain_.program->traits.mayFail) {
    bool spoils = false;
    forEachDataUsed(fused.call, [&](const Operand& operand, std::size_t /*count*/) {
      spoils = spoils || (writes(operand.access) && hasValues(operand));
    });
    if (spoils) return "a function can fail a check, which must leave the same containers changed";
  }
  return findOwed();
}

/// Finds calls for the first so many stages. From the last one back, each stage's output is mostly known.
bool Match::assign(std::size_t stages) {
  if (stages == 0) return true;
  const std::size_t stage = stages - 1;
  for (std::size_t position = length_; position-- != 0 && triesLeft_ != 0;) {
    if (taken_[position] || calls_[position]->call.program->id != chain_.stages[stage].program) continue;
    --triesLeft_;
    const auto before = slots_;
    positions_[stage] = static_cast<std::uint8_t>(position);
    taken_.set(position);
    if (bind(stage, *calls_[position]) && isInOrder(stage) && assign(stage)) return true;
    taken_.reset(position);
    slots_ = before;
  }
  return false;
}

bool Match::bind(std::size_t stage, const RecordedCall& recorded) {
  const auto fits = [&](std::size_t slot, const Operand& operand) {
    if (slots_[slot] == nullptr) slots_[slot] = &operand;
    return areSame(*slots_[slot], operand);
  };
  const std::span slots = chain_.stages[stage].slots;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (slots[index] != Stage::noSlot && !fits(slots[index], recorded.operands[index])) return false;
  }
  const Gathering& gathering = chain_.gathering;
  return gathering.kind == Gathering::Kind::none || gathering.stage != stage ||
         fits(gathering.slot, gatheredInput().front().elements);
}

bool Match::isInOrder(std::size_t stage) const {
  for (std::size_t later = stage + 1; later < length_; ++later) {
    if (positions_[later] > positions_[stage]) continue;
    const Call& a = callOf(stage).call;
    const Call& b = callOf(later).call;
    if (conflict(a, b) || (writesToHost(a) && !usesOnlyContainers(b)) ||
        (writesToHost(b) && !usesOnlyContainers(a)))
      return false;
  }
  return true;
}

std::span<const Binding> Match::gatheredInput() const {
  const Call& call = callOf(chain_.gathering.stage).call;
  return call.bindings.subspan(call.program->bindingCount);
}

bool Match::haveShapes() const {
  const Gathering& gathering = chain_.gathering;
  const RecordedCall& gatherer = callOf(gathering.stage);
  const bool takesLines = gathering.kind == Gathering::Kind::lines;
  for (const RecordedCall* recorded : calls_.first(length_)) {
    if (takesLines && recorded == &gatherer) continue;
    if (recorded->call.count != count_) return false;
    // The kernel tells the stages their cells.
    if (takesLines && chain_.program->traits.usesCell && recorded->call.program->traits.usesCell &&
        wordOfUniform(*recorded, offsetof(Grid, cols)) != wordOfUniform(gatherer, offsetof(Axis, cols)))
      return false;
  }
  return gathering.kind != Gathering::Kind::window ||
         std::cmp_equal(wordOfUniform(gatherer, offsetof(Stencil<char>, colRadius)), gathering.radius);
}

void Match::list(RecordedCall& fused) const {
  const Program& program = *chain_.program;
  fused.operands.assign(program.accesses.size(), Operand{});
  fused.bindings.clear();
  fused.scalars.clear();
  fused.argBlock.assign(program.traits.argBlockSize, std::byte{0});
  for (std::size_t k = 0; k < length_; ++k) {
    const Stage& stage = chain_.stages[k];
    std::ranges::copy(callOf(k).argBlock,
                      fused.argBlock.begin() + static_cast<std::ptrdiff_t>(stage.argBlockOffset));
    listBindings(k, fused);
    for (const ScalarResult& scalar : callOf(k).scalars)
      fused.scalars.push_back({scalar.element, stage.resultOffset});
  }
  for (std::size_t slot = 0; slot < chain_.slots.size(); ++slot) {
    const StageSlot& how = chain_.slots[slot];
    if (how.operand != Binding::none) {
      fused.operands[how.operand] = *slots_[slot];
      fused.operands[how.operand].access = program.accesses[how.operand];
    }
    if (how.gatherOffset == Binding::none) continue;
    for (Binding binding : gatheredInput()) {
      binding.elements = *slots_[slot];
      binding.elements.access = Access::read;
      fused.bindings.push_back(shifted(binding, how.gatherOffset));
    }
  }
  const RecordedCall& last = callOf(length_ - 1);
  if (last.operands.size() > chain_.stages.back().slots.size())
    fused.operands.push_back(last.operands.back());
  fused.call = {.where = calls_.front()->call.where,
                .program = &program,
                .count = last.call.count,
                .kept = last.call.kept};
  fused.pointAtCopies();
}

void Match::listBindings(std::size_t stage, RecordedCall& fused) const {
  const Call& call = callOf(stage).call;
  const bool gathers = chain_.gathering.kind != Gathering::Kind::none && chain_.gathering.stage == stage;
  for (Binding binding : call.bindings.first(gathers ? call.program->bindingCount : call.bindings.size())) {
    // Such a stage runs for other elements than those of a block.
    if (chain_.stages[stage].isGathered) {
      const Extent& own = binding.extent;
      const bool isElementwise = own.kind == Extent::Kind::scaled && own.divisor == 1 && own.factor == 1 &&
                                 own.halo == 0 && gatheredInput().size() == 1;
      binding.extent = isElementwise ? gatheredInput().front().extent : Extent{};
      binding.subscripts = {};
    }
    fused.bindings.push_back(shifted(binding, chain_.stages[stage].argBlockOffset));
  }
}

/// Whether anything that is written has a second name.
bool Match::hasAliases(std::span<const Binding> bindings) const {
  const std::size_t slots = chain_.slots.size();
  const auto runAt = [&](std::size_t k) {
    return k < slots ? Run{slots_[k], count_} : Run{&bindings[k - slots].elements, bindings[k - slots].count};
  };
  for (std::size_t k = 0; k < slots + bindings.size(); ++k) {
    if (!(k < slots ? chain_.slots[k].isWritten : writes(runAt(k).operand->access))) continue;
    for (std::size_t other = 0; other < slots + bindings.size(); ++other) {
      if (other != k && overlap(runAt(k), runAt(other))) return true;
    }
  }
  return false;
}

/// A total is only known once the pass has ended.
bool Match::usesOwnScalar() const {
  for (std::size_t k = 0; k < length_; ++k) {
    for (const ScalarResult& scalar : calls_[k]->scalars) {
      for (const RecordedCall* later : calls_.first(length_).subspan(k + 1)) {
        if (useOf(later->call, *scalar.element.storage) != Use::none) return true;
      }
    }
  }
  return false;
}

bool Match::isUnstored(const Storage* storage) const {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const StageSlot& how = chain_.slots[slot];
    if (how.isWritten && how.operand == Binding::none && slots_[slot]->storage == storage) return true;
  }
  return false;
}

const char* Match::findOwed() {
  constexpr const char* needed = "a result that skelc took for a temporary is still needed";
  // What follows goes by containers, so one that is not stored must have no other part or use.
  const RecordedCall& last = callOf(length_ - 1);
  const bool hasOutput = last.operands.size() > chain_.stages.back().slots.size();
  const auto isPartOfUnstored = [&](const Operand* slot) {
    return isUnstored(slot->storage) && (slot->storage == nullptr || slot->storage->size() != count_);
  };
  if (std::ranges::any_of(slots_, isPartOfUnstored) ||
      (hasOutput && isUnstored(last.operands.back().storage)))
    return needed;
  const CallList own = calls_.first(length_);
  const auto isDead = [&](const Storage* storage) {
    return storage->isOrphan() || std::ranges::any_of(own, [&](const RecordedCall* maker) {
             return maker->hasLastUse && maker->operands.back().storage == storage;
           });
  };
  for (std::size_t k = length_; k-- != 0;) {
    const Call& call = own[k]->call;
    bool stores = false;
    bool isUsedLater = false;
    forEachContainerWritten(call, [&](const Storage& written) {
      if (!isUnstored(&written)) {
        stores = true;
        return;
      }
      owed_[k] = owed_[k] || !isDead(&written);
      for (std::size_t later = k + 1; later < calls_.size(); ++later) {
        if (useOf(calls_[later]->call, written) == Use::none) continue;
        isUsedLater = isUsedLater || later >= length_;
        owed_[k] = owed_[k] || (later < length_ && owed_[later]);
      }
    });
    if (isUsedLater || (owed_[k] && (stores || !usesOnlyContainers(call)))) return needed;
    // A call that is owed must find its inputs as they were.
    for (std::size_t later = k + 1; later < length_ && owed_[k]; ++later) {
      bool spoils = false;
      forEachContainerWritten(own[later]->call, [&](const Storage& written) {
        spoils = spoils || (!owed_[later] && useOf(call, written) != Use::none);
      });
      if (spoils) return needed;
    }
  }
  return nullptr;
}

}  // namespace skel::detail
