// What a function does to host objects: the variables that it accumulates into, objects with two names, and
// arrays behind raw pointers.
#include "api/located.hpp"
#include "api/runtime.hpp"
#include "api/waiting_calls.hpp"
#include "plan/argument_block.hpp"
#include "plan/operands.hpp"

#include <skel/detail/contract/fusion.hpp>
#include <skel/detail/storage/storage.hpp>

namespace skel::detail {
namespace {

using Variables = InlineVector<Variable, 8>;

Variables variablesOf(const Call& call) {
  const Effects& effects = call.program->effects;
  Variables variables;
  variables.extendTo(effects.variableCount);
  if (!variables.empty()) effects.listVariables(call.functions[0], variables.data());
  return variables;
}

/// It may be a std::atomic that other threads are updating too.
template <class Word> void takeAtomically(const Variable& variable, const std::byte* total) {
  auto* const word = reinterpret_cast<Word*>(variable.address);
  for (Word before = __atomic_load_n(word, __ATOMIC_RELAXED);;) {
    Word after = before;
    variable.take(reinterpret_cast<std::byte*>(&after), total);
    if (after == before ||
        __atomic_compare_exchange_n(word, &before, after, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
      return;
  }
}

void take(const Variable& variable, const std::byte* total) {
  switch (reinterpret_cast<std::uintptr_t>(variable.address) % variable.size == 0 ? variable.size : 0) {
    case sizeof(std::uint8_t): return takeAtomically<std::uint8_t>(variable, total);
    case sizeof(std::uint16_t): return takeAtomically<std::uint16_t>(variable, total);
    case sizeof(std::uint32_t): return takeAtomically<std::uint32_t>(variable, total);
    case sizeof(std::uint64_t): return takeAtomically<std::uint64_t>(variable, total);
    default: return variable.take(variable.address, total);
  }
}

/// The call has all its bindings.
bool writesToCapture(const Call& call) {
  const auto isCaptured = [&](Range written) {
    const auto overlaps = call.program->effects.overlaps;
    return overlaps != nullptr && !written.empty() &&
           overlaps(call.functions[0], {written.begin, written.end});
  };
  InlineVector<Range, 8> summed;
  const auto isSummed = [&](Range range) {
    return std::ranges::any_of(summed,
                               [&](Range variable) { return !intersection(variable, range).empty(); });
  };
  for (const Variable& variable : variablesOf(call)) {
    const Range range = Range{0, variable.size}.shifted(reinterpret_cast<std::uintptr_t>(variable.address));
    if (isCaptured(range) || isSummed(range)) return true;
    summed.push_back(range);
  }

  bool changes = false;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    if (!writes(operand.access) && summed.empty()) return;
    // Another thread may be giving the container its host memory.
    std::unique_lock<Storage> guard;
    if (operand.storage != nullptr) guard = std::unique_lock(*operand.storage);
    const Range range = hostAddresses(operand, count);
    changes = changes || isSummed(range) || (writes(operand.access) && isCaptured(range));
  });
  return changes;
}

/// The host's cores follow pointers where they are, so their reach only matters if something there may be
/// written, or if a failed check lets the function run on.
bool needsReach(const Call& call, const Machine& machine) {
  bool needs = call.program->effects.variableCount != 0 || call.program->traits.mayFail;
  for (std::size_t place = 0; place < machine.listedCount(); ++place)
    needs |= isDevice(machine.holderFor(machine.listed(place)));
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    needs |= writes(operand.access) && (operand.storage == nullptr || operand.storage->data_ != nullptr);
  });
  return needs;
}

}  // namespace

bool changesCapture(const Call& call) {
  Bindings bindings;
  listBindings(call, bindings);
  Call listed = call;
  listed.bindings = bindings;
  return writesToCapture(listed);
}

const char* runWithPointers(Call call) {
  runRecorded();
  Bindings bindings;
  InlineVector<std::byte, 512> argBlock;
  Inspecting means;
  const char* const reason = at(call.where, [&]() -> const char* {
    listBindings(call, bindings);
    call.bindings = bindings;
    settleContainers(call);
    argBlock.extendTo(call.program->traits.argBlockSize);
    writeArgBlock(call, argBlock.data());
    call.argBlock = argBlock.data();
    Runtime& runtime = Runtime::current();
    runtime.machine.refuseIfForked();
    std::unique_lock guard(runtime.machine);
    runtime.machine.open();
    if (!needsReach(call, runtime.machine)) return nullptr;
    means = {runtime.machine.hostThreads(), runtime.machine.hostVectors(), {}};
    guard.unlock();
    if (const char* const obstacle = runtime.pointerInspector.bind(call, bindings, means)) return obstacle;
    return writesToCapture(call) ? changesCaptureReason : nullptr;
  });
  if (reason == nullptr) call.program->effects.variableCount != 0 ? runWithSums(call) : run(call);
  return reason;
}

void runWithSums(Call call) {
  runRecorded();
  // A term holds numbers of up to 64 bits.
  InlineVector<std::uint64_t, 16> total;
  total.extendTo(divideRoundingUp(call.program->accumulatorSize, sizeof(std::uint64_t)));
  call.result = total.data();
  run(call);
  for (const Variable& variable : variablesOf(call))
    take(variable, static_cast<const std::byte*>(call.result));
}

}  // namespace skel::detail
