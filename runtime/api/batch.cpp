#include "api/batch.hpp"

#include "api/chains.hpp"
#include "api/runtime.hpp"
#include "plan/schedule.hpp"

#include <algorithm>

namespace skel::detail {
namespace {

/// Whether running the call again, after it has written something, could give another result.
bool isUpdate(const Call& call) {
  bool found = writesToHost(call);
  forEachDataUsed(call, [&](const Operand& written, std::size_t /*count*/) {
    forEachDataUsed(call, [&](const Operand& read, std::size_t /*count*/) {
      found = found || (writes(written.access) && reads(read.access) && read.storage == written.storage);
    });
  });
  return found;
}

/// Runs `call` for `recorded`, and leaves these its failure if they cannot be tried again.
void runFor(Call call, CallList recorded) {
  bool hasWritten = false;
  call.hasWritten = &hasWritten;
  try {
    run(call);
  } catch (...) {
    if (hasWritten && isUpdate(call)) {
      for (RecordedCall* const each : recorded) each->failure = std::current_exception();
    }
    throw;
  }
}

void runAlone(RecordedCall& recorded) {
  if (recorded.failure) std::rethrow_exception(recorded.failure);
  runFor(recorded.call, std::array{&recorded});
}

void noteInProfile(CallList calls, const char* obstacle) {
  if (!Runtime::isProfiled()) return;
  std::vector<Where> places;
  for (const RecordedCall* recorded : calls) places.push_back(recorded->call.where);
  Machine& machine = Runtime::current().machine;
  const std::lock_guard guard(machine);
  if (machine.profiler() != nullptr) machine.profiler()->noteFusion(places, obstacle);
}

}  // namespace

RecordedCall& Batch::record(const Call& call, Waiters& waiters) {
  if (spare_.empty()) spare_.emplace_back();
  RecordedCall& recorded = spare_.front();
  recorded.record(call);
  marked_.reserve(marked_.size() + call.operands.size() + call.bindings.size() + call.scalars.size());
  listed_.reserve(waiting_.size() + 1);
  waiting_.splice(waiting_.end(), spare_, spare_.begin());
  recorded.isHeld = true;
  recorded.forEachOperand([&](const Operand& operand) {
    if (operand.storage == nullptr) return;
    if (std::ranges::count(marked_, operand.storage) == 0) marked_.push_back(operand.storage);
    const std::uint64_t bits =
        WaitBits::user(number_) | (writes(operand.access) ? WaitBits::writer(number_) : 0);
    if ((operand.storage->waitBits() & bits) != bits) operand.storage->addWaitBits(bits, waiters);
  });
  return recorded;
}

RecordedCall* Batch::lacksResult() {
  if (waiting_.empty()) return nullptr;
  RecordedCall& last = waiting_.back();
  const bool lacks = last.isHeld && returnsValue(last.call.program->schedule) && last.scalars.empty() &&
                     last.call.result == nullptr;
  return lacks ? &last : nullptr;
}

/// After a failure, the held calls are as if they had not been made, and the others are owed.
template <class Work> void Batch::attempt(const Demand& demand, const Work& work) {
  try {
    work();
  } catch (...) {
    while (!waiting_.empty() && !waiting_.front().isHeld)
      owed_.splice(owed_.end(), waiting_, waiting_.begin());
    if (demand.isOwner && demand.throws) spare_.splice(spare_.end(), waiting_);
    for (auto each = owed_.begin(); each != owed_.end();) {
      const auto call = each++;
      if (demand.throws && call->failure == std::current_exception()) retire(owed_, call);
    }
    updateMarks();
    if (demand.throws) throw;
  }
  updateMarks();
}

void Batch::release(bool endsGroup) {
  for (RecordedCall& recorded : waiting_) {
    if (recorded.isHeld) recorded.hasLastUse = endsGroup && recorded.makesPrivateResult;
  }
  const Demand demand{"skelc has no kernel for both; --report says why", true};
  attempt(demand, [&] {
    for (listWaiting(true); !listed_.empty() && !mayGrow(); listWaiting(true))
      runFront(demand, [](const RecordedCall& /*owed*/) { return false; });
  });
  for (RecordedCall& recorded : waiting_) recorded.isHeld = false;
}

void Batch::run(const Demand& demand, bool all) {
  attempt(demand, [&] {
    if (all) runOwed();
    for (listWaiting(demand.isOwner); !listed_.empty(); listWaiting(demand.isOwner))
      runFront(demand, [&](const RecordedCall& /*owed*/) { return all; });
  });
}

void Batch::settle(const Storage& storage, bool changes, const Demand& demand) {
  const auto isInTheWay = [&](const RecordedCall& recorded) {
    return useOf(recorded.call, storage) >= (changes ? Use::read : Use::write);
  };
  attempt(demand, [&] {
    for (listWaiting(demand.isOwner);
         std::ranges::any_of(listed_, [&](const RecordedCall* each) { return isInTheWay(*each); });
         listWaiting(demand.isOwner))
      runFront(demand, isInTheWay);
    if (std::ranges::any_of(owed_, isInTheWay)) runOwed();
  });
}

void Batch::listWaiting(bool withHeld) {
  listed_.clear();
  for (RecordedCall& recorded : waiting_) {
    if (withHeld || !recorded.isHeld) listed_.push_back(&recorded);
  }
}

/// Whether the calls are worth keeping: for the rest of a chain, or for its temporaries to be destroyed.
bool Batch::mayGrow() {
  if (std::ranges::any_of(listed_, &RecordedCall::isUrgent)) return false;
  for (const ChainLink* link = firstChainWith(listed_.front()->call.program->id);
       link != nullptr && link->chain->stages.size() >= listed_.size(); link = nextChain(*link)) {
    const FusedProgram& chain = *link->chain;
    if (!hasStagesFor(chain, listed_)) continue;
    if (chain.stages.size() > listed_.size()) return true;
    const auto isUnstored = [](const StageSlot& slot) {
      return slot.isWritten && slot.operand == Binding::none;
    };
    if (std::ranges::none_of(chain.slots, isUnstored)) return false;
    Match match(chain, listed_);
    return match.fuse(fused_) != nullptr || match.owed().any();
  }
  return false;
}

void Batch::runFront(const Demand& demand, const IsDue& isDue) {
  // Anything more exact would seldom pay, as owed calls mostly end with the statement that made them.
  const bool needsOwed =
      owed_.size() > mostInChain || std::ranges::any_of(owed_, [&](const RecordedCall& owed) {
        return std::ranges::any_of(
            listed_, [&](const RecordedCall* recorded) { return conflict(owed.call, recorded->call); });
      });
  if (needsOwed) runOwed();
  const char* obstacle = nullptr;
  if (runChain(isDue, obstacle)) return;
  runAlone(waiting_.front());
  if (listed_.size() > 1 || !waiting_.front().isHeld)
    noteInProfile(CallList(listed_).first(std::min<std::size_t>(listed_.size(), 2)),
                  obstacle != nullptr ? obstacle : demand.reason);
  retire(waiting_, waiting_.begin());
}

bool Batch::runChain(const IsDue& isDue, const char*& obstacle) {
  // The best chain that owes calls gives way to one of its length that stores their results.
  const FusedProgram* owing = nullptr;
  for (const ChainLink* link = firstChainWith(listed_.front()->call.program->id); link != nullptr;
       link = nextChain(*link)) {
    const FusedProgram& chain = *link->chain;
    if (owing != nullptr && chain.stages.size() < owing->stages.size()) break;
    if (chain.stages.size() > listed_.size() ||
        !hasStagesFor(chain, CallList(listed_).first(chain.stages.size())))
      continue;
    Match match(chain, listed_);
    if (const char* const why = match.fuse(fused_)) {
      obstacle = why;
    } else if (match.owed().none()) {
      return runFused(chain, match);
    } else if (owing == nullptr) {
      owing = &chain;
      for (std::size_t k = 0; k < chain.stages.size(); ++k) {
        if (match.owed()[k] && isDue(*listed_[k])) owing = nullptr;
      }
    }
  }
  if (owing == nullptr) return false;
  Match match(*owing, listed_);
  return match.fuse(fused_) == nullptr && runFused(*owing, match);
}

bool Batch::runFused(const FusedProgram& chain, const Match& match) {
  const CallList calls = CallList(listed_).first(chain.stages.size());
  if (std::ranges::any_of(calls, [](const RecordedCall* each) { return each->call.result != nullptr; })) {
    totals_.resize(chain.program->accumulatorSize);
    fused_.call.result = totals_.data();
  }
  try {
    runFor(fused_.call, calls);
  } catch (const Error&) {
    if (calls.front()->failure) throw;
    // One by one, the calls fail where they would have without fusion.
    return false;
  }
  for (std::size_t k = 0; k < calls.size(); ++k) {
    if (const Call& call = match.callOf(k).call; call.result != nullptr)
      std::memcpy(call.result, totals_.data() + chain.stages[k].resultOffset, call.program->accumulatorSize);
  }
  for (std::size_t k = 0; k < calls.size(); ++k) {
    calls[k]->isHeld = false;
    Calls& target = match.owed()[k] ? owed_ : spare_;
    target.splice(target.end(), waiting_, waiting_.begin());
  }
  noteInProfile(calls, nullptr);
  return true;
}

void Batch::runOwed() {
  while (!owed_.empty()) {
    runAlone(owed_.front());
    noteInProfile(std::array{&owed_.front()}, "its result was left out of a pass, and was needed after all");
    retire(owed_, owed_.begin());
  }
}

void Batch::retire(Calls& list, Calls::iterator call) noexcept { spare_.splice(spare_.begin(), list, call); }

void Batch::follow(Storage& first, Storage& second) noexcept {
  const auto exchange = [&](Storage*& storage) {
    storage = storage == &first ? &second : storage == &second ? &first : storage;
  };
  for (Calls* const list : {&owed_, &waiting_}) {
    for (RecordedCall& recorded : *list)
      recorded.forEachOperand([&](Operand& each) { exchange(each.storage); });
  }
  std::ranges::for_each(marked_, exchange);
}

void Batch::prune() noexcept {
  const auto usesAny = [](auto first, auto last, const Storage& storage) {
    return std::any_of(first, last,
                       [&](const RecordedCall& each) { return useOf(each.call, storage) != Use::none; });
  };
  for (Calls* const list : {&waiting_, &owed_}) {
    for (auto later = list->end(); later != list->begin();) {
      const auto call = std::prev(later);
      bool isSeen = call->isHeld;
      forEachContainerWritten(call->call, [&](const Storage& written) {
        isSeen = isSeen || !written.isOrphan() || usesAny(later, list->end(), written) ||
                 (list == &owed_ && usesAny(waiting_.begin(), waiting_.end(), written));
      });
      isSeen ? void(--later) : retire(*list, call);
    }
  }
  updateMarks();
}

void Batch::updateMarks() noexcept {
  std::erase_if(marked_, [&](Storage* storage) {
    Use use = Use::none;
    for (const Calls* const list : {&owed_, &waiting_}) {
      for (const RecordedCall& recorded : *list) use = std::max(use, useOf(recorded.call, *storage));
    }
    const std::uint64_t stale = (use != Use::write ? WaitBits::writer(number_) : 0) |
                                (use == Use::none ? WaitBits::user(number_) : 0);
    // Once its last bit is gone, another thread may destroy a container.
    if ((storage->waitBits() & stale) != 0 && storage->removeWaitBits(stale) == WaitBits::orphan)
      delete storage;
    return use == Use::none;
  });
}

}  // namespace skel::detail
