#include "api/fusion_match.hpp"

#include "plan/operands.hpp"

#include <skel/detail/contract/uniforms.hpp>

#include <array>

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

class Match {
 public:
  Match(const FusedProgram& program, std::span<const RecordedCall> calls)
      : program_(program), calls_(calls), count_(calls.front().call.count) {}

  bool findSlots() {
    for (std::size_t k = 0; k < calls_.size(); ++k) {
      const Stage& stage = program_.stages[k];
      if (calls_[k].call.program != stage.program || calls_[k].call.count != count_) return false;
      for (std::size_t index = 0; index < stage.slots.size(); ++index) {
        if (stage.slots[index] == Stage::noSlot) continue;
        const Operand*& known = slots_[stage.slots[index]];
        if (known != nullptr && !areSame(*known, calls_[k].operands[index])) return false;
        known = &calls_[k].operands[index];
      }
    }
    if (program_.gatheringStage == Binding::none) return true;
    std::int64_t radius = 0;
    std::memcpy(&radius, &calls_[program_.gatheringStage].argBlock[offsetof(Stencil<char>, colRadius)],
                sizeof radius);
    return radius == program_.radius;
  }

  void list(RecordedCall& fused) const {
    const Program& program = *program_.program;
    fused.operands.assign(program.accesses.size(), Operand{});
    fused.bindings = {};
    fused.argBlock.assign(program.traits.argBlockSize, std::byte{0});
    for (std::size_t k = 0; k < calls_.size(); ++k) {
      const std::size_t offset = program_.stages[k].argBlockOffset;
      std::ranges::copy(calls_[k].argBlock, fused.argBlock.begin() + static_cast<std::ptrdiff_t>(offset));
      for (Binding binding : calls_[k].bindings) {
        // The stages before a stencil also run for the neighbours of a block.
        if (program_.gatheringStage != Binding::none && k <= program_.gatheringStage) binding.subscripts = {};
        if (!isGathered(k, binding)) fused.bindings.push_back(shifted(binding, offset));
      }
    }
    for (std::size_t slot = 0; slot < program_.slots.size(); ++slot) {
      const StageSlot& how = program_.slots[slot];
      if (how.operand != Binding::none) {
        fused.operands[how.operand] = *slots_[slot];
        fused.operands[how.operand].access = program.accesses[how.operand];
      }
      if (how.gatherOffset == Binding::none) continue;
      for (Binding binding : calls_[program_.gatheringStage].bindings) {
        if (!isGathered(program_.gatheringStage, binding)) continue;
        binding.elements = *slots_[slot];
        binding.elements.access = Access::read;
        fused.bindings.push_back(shifted(binding, how.gatherOffset));
      }
    }
    const RecordedCall& last = calls_.back();
    if (program.schedule == ScheduleKind::scan) fused.operands.push_back(last.operands.back());
    fused.call = {
        .where = calls_.front().call.where, .program = &program, .count = count_, .kept = last.call.kept};
    fused.pointAtCopies();
  }

  /// Whether anything that is written has a second name.
  [[nodiscard]] bool hasAliases(std::span<const Binding> bindings) const {
    const std::size_t slots = program_.slots.size();
    const auto runAt = [&](std::size_t k) {
      return k < slots ? Run{slots_[k], count_}
                       : Run{&bindings[k - slots].elements, bindings[k - slots].count};
    };
    for (std::size_t k = 0; k < slots + bindings.size(); ++k) {
      if (!(k < slots ? program_.slots[k].isWritten : writes(runAt(k).operand->access))) continue;
      for (std::size_t other = 0; other < slots + bindings.size(); ++other) {
        if (other != k && overlap(runAt(k), runAt(other))) return true;
      }
    }
    return false;
  }

 private:
  /// Whether this is the input of a stencil that earlier stages make.
  [[nodiscard]] bool isGathered(std::size_t stage, const Binding& binding) const {
    return stage == program_.gatheringStage && binding.beginAt <= offsetof(Stencil<char>, farSide);
  }

  static Binding shifted(Binding binding, std::size_t offset) {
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

  const FusedProgram& program_;
  std::span<const RecordedCall> calls_;
  std::size_t count_;
  std::array<const Operand*, Stage::noSlot> slots_{};
};

}  // namespace

void RecordedCall::pointAtCopies() {
  // Even an empty argument block needs an address, to say that the caller's objects are not to be read.
  argBlock.reserve(1);
  call.argBlock = argBlock.data();
  call.operands = operands;
  call.bindings = bindings;
}

bool fuse(const FusedProgram& program, std::span<const RecordedCall> calls, RecordedCall& fused) {
  Match match(program, calls);
  if (!match.findSlots()) return false;
  match.list(fused);
  return !match.hasAliases(fused.bindings);
}

}  // namespace skel::detail
