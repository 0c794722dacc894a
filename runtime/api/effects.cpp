// What a forEach does to host objects: the variables that it accumulates into, and objects with two names.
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

}  // namespace

bool changesCapture(const Call& call) {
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

  Bindings bindings;
  listBindings(call, bindings);
  Call listed = call;
  listed.bindings = bindings;
  bool changes = false;
  forEachDataUsed(listed, [&](const Operand& operand, std::size_t count) {
    if (!writes(operand.access) && summed.empty()) return;
    // Another thread may be giving the container its host memory.
    std::unique_lock<Storage> guard;
    if (operand.storage != nullptr) guard = std::unique_lock(*operand.storage);
    const Range range = hostAddresses(operand, count);
    changes = changes || isSummed(range) || (writes(operand.access) && isCaptured(range));
  });
  return changes;
}

void runWithSums(Call call) {
  runRecorded();
  // A term holds numbers of up to 64 bits.
  InlineVector<std::uint64_t, 16> total;
  total.extendTo(divideRoundingUp(call.program->accumulatorSize, sizeof(std::uint64_t)));
  call.result = total.data();
  run(call);
  for (const Variable& variable : variablesOf(call))
    variable.take(variable.address, static_cast<const std::byte*>(call.result));
}

}  // namespace skel::detail
