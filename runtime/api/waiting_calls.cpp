// Records the calls of a group (skel/detail/contract/fusion.hpp) on each thread, and runs them.
#include "api/fusion_match.hpp"
#include "plan/operands.hpp"
#include "plan/schedule.hpp"

#include <array>
#include <memory>

namespace skel::detail {
namespace {

bool writesToHost(const Operand& operand) { return operand.storage == nullptr && writes(operand.access); }

/// Running such a call a second time would change its result.
bool isUpdate(const RecordedCall& recorded) {
  return std::ranges::count(recorded.operands, Access::update, &Operand::access) != 0 ||
         std::ranges::any_of(recorded.bindings,
                             [](const Binding& binding) { return writes(binding.elements.access); });
}

class Batch {
 public:
  [[nodiscard]] bool accepts(const Member& member) const {
    return member.group.data() == group_.data() && calls_[member.position].call.program == nullptr;
  }

  void start(const Member& member) { group_ = member.group; }

  /// Whether the call may wait for later ones. If this throws, nothing has been recorded.
  bool record(const Call& call, const Member& member) {
    RecordedCall& recorded = calls_[member.position];
    recorded.operands.assign(call.operands.begin(), call.operands.end());
    recorded.bindings = {};
    listBindings(call, recorded.bindings);
    recorded.argBlock.reserve(1);
    recorded.argBlock.assign(call.program->traits.argBlockSize, std::byte{0});
    writeArgBlock(call, recorded.argBlock.data());
    recorded.call = call;
    recorded.pointAtCopies();

    std::size_t kept = 0;
    for (std::size_t k = 0; k < member.position; ++k) kept += keepTemporary(k, recorded) ? 1 : 0;
    isTemporary_[member.position] = member.makesTemporary;
    newest_ = member.position;
    // The code between the calls may destroy a temporary, and read host memory.
    const bool waits = !member.isLast && kept == member.temporaryInputs &&
                       std::ranges::none_of(recorded.operands, writesToHost) &&
                       std::ranges::none_of(recorded.bindings, writesToHost, &Binding::elements);
    if (waits) recorded.call.result = nullptr;
    return waits;
  }

  void deliverResultTo(void* result) {
    Call& call = calls_[newest_].call;
    if (returnsValue(call.program->schedule) && call.result == nullptr) call.result = result;
  }

  bool redirectResult(const Storage& result, Storage& target) {
    RecordedCall& newest = calls_[newest_];
    // A failure must leave the target as it was.
    if (newest.operands.back().storage != &result || newest.call.program->traits.mayFail) return false;
    newest.operands.back().storage = &target;
    target.setDistribution({});
    return true;
  }

  void run() {
    for (std::size_t position = 0; position < calls_.size();) {
      if (calls_[position].call.program == nullptr) {
        ++position;
      } else if (const std::size_t fused = runFused(position); fused != 0) {
        position += fused;
      } else {
        detail::run(calls_[position++].call);
      }
    }
  }

  void clear() noexcept {
    for (RecordedCall& recorded : calls_) recorded.call.program = nullptr;
    for (std::optional<Storage>& temporary : temporaries_) temporary.reset();
    isTemporary_ = {};
  }

 private:
  /// Puts a container of the batch's in place of a temporary, now that its only user is known. False if that
  /// is not `user`.
  bool keepTemporary(std::size_t maker, RecordedCall& user) {
    if (!isTemporary_[maker]) return false;
    Operand& made = calls_[maker].operands.back();
    Storage* const original = made.storage;
    const auto replace = [&](Operand& operand) {
      if (operand.storage != original) return;
      if (!temporaries_[maker])
        temporaries_[maker].emplace(made.elementSize, made.elementAlign).reset(original->size());
      operand.storage = made.storage = &*temporaries_[maker];
      isTemporary_[maker] = false;
    };
    for (Operand& operand : user.operands) replace(operand);
    for (Binding& binding : user.bindings) replace(binding.elements);
    return !isTemporary_[maker];
  }

  /// How many calls from `position` on have run as one.
  std::size_t runFused(std::size_t position) {
    for (const FusedProgram& program : group_) {
      if (program.first != position) continue;
      const std::span calls = std::span(calls_).subspan(position, program.stages.size());
      if (!fuse(program, calls, fused_)) continue;
      totals_.resize(program.program->accumulatorSize);
      fused_.call.result = totals_.data();
      try {
        detail::run(fused_.call);
      } catch (const Error&) {
        if (isUpdate(fused_)) throw;
        // One by one, the calls fail where they would have without fusion.
        return 0;
      }
      for (std::size_t k = 0; k < calls.size(); ++k) {
        const Call& call = calls[k].call;
        if (returnsValue(call.program->schedule))
          std::memcpy(call.result, totals_.data() + program.stages[k].resultOffset,
                      call.program->accumulatorSize);
      }
      return calls.size();
    }
    return 0;
  }

  std::span<const FusedProgram> group_;
  /// These are indexed by position in the group. One without a program has not been recorded.
  std::array<RecordedCall, Member::mostInGroup> calls_;
  std::array<bool, Member::mostInGroup> isTemporary_{};
  std::array<std::optional<Storage>, Member::mostInGroup> temporaries_;
  std::size_t newest_ = 0;
  RecordedCall fused_;
  std::vector<std::byte> totals_;
};

// A thread holds a Batch only while it has recorded calls, so it has nothing to destroy when it ends.
constinit thread_local Batch* pending = nullptr;
/// A used Batch is kept for its memory, so that the next group allocates nothing.
constinit std::atomic<Batch*> spare{nullptr};

struct Recycle {
  void operator()(Batch* batch) const noexcept {
    batch->clear();
    delete spare.exchange(batch);
  }
};

}  // namespace

void runInGroup(const Call& call, const Member& member) {
  if (pending != nullptr && !pending->accepts(member)) runRecorded();
  bool waits = false;
  try {
    if (pending == nullptr) {
      pending = spare.exchange(nullptr);
      if (pending == nullptr) pending = new Batch;
      pending->start(member);
      beforeFailure.store(runRecorded, std::memory_order_relaxed);
    }
    waits = pending->record(call, member);
  } catch (const std::bad_alloc&) {
    runRecorded();
    return run(call);
  }
  if (!waits) runRecorded();
}

void runRecorded() {
  if (pending == nullptr) return;
  const std::unique_ptr<Batch, Recycle> batch(std::exchange(pending, nullptr));
  batch->run();
}

void deliverResultTo(void* result) {
  if (pending != nullptr) pending->deliverResultTo(result);
}

bool redirectResult(const Storage& result, Storage& target) {
  return pending != nullptr && pending->redirectResult(result, target);
}

}  // namespace skel::detail
