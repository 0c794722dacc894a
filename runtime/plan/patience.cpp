#include "plan/patience.hpp"

#include "plan/operands.hpp"
#include "plan/plan.hpp"
#include "support/host_limits.hpp"

#include <algorithm>

namespace skel::detail {
namespace {

/// Roughly, what a device must hold at once if the call is streamed.
double leastBytes(const Call& call) {
  double bytes = 0;
  for (const Operand& operand : call.operands) bytes += static_cast<double>(operand.elementSize);
  for (const Binding& binding : call.bindings) {
    const Extent& extent = binding.extent;
    const std::size_t count = extent.kind == Extent::Kind::whole
                                  ? binding.count
                                  : std::min(binding.count, 2 * (extent.factor + extent.halo));
    bytes += static_cast<double>(count * binding.elements.elementSize);
  }
  return bytes;
}

}  // namespace

Patience patienceOf(const Call& call, std::size_t memoryLimit) {
  const Program& program = *call.program;
  const bool makesOnlyElements =
      program.schedule == ScheduleKind::map && program.cost == ElementCost::function;
  if (!(makesOnlyElements || !call.scalars.empty()) || program.traits.mayFail || program.traits.prints ||
      std::ranges::any_of(call.bindings, [](const Binding& each) { return writes(each.elements.access); }))
    return Patience::none;

  double bytes = 0;
  bool usesHost = false;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    usesHost = usesHost || (operand.storage == nullptr && count != 0);
    bytes += static_cast<double>(count) * static_cast<double>(operand.elementSize);
  });
  // Memory that can never be had must throw at the call, so only one that is sure to fit may wait.
  static const auto hostBytes = static_cast<double>(hostMemory().physical);
  constexpr std::size_t anyGpuHas = std::size_t{4} << 30;
  constexpr double overhead = 8192;
  if (usesHost || bytes > hostBytes ||
      2 * leastBytes(call) + overhead > static_cast<double>(std::min(memoryLimit, anyGpuHas)) ||
      hasAliasedUpdate(call))
    return Patience::none;

  constexpr double manyBytes = 8 << 20;
  constexpr std::size_t manyHeavyElements = 4096;
  return bytes >= manyBytes || (workloadOf(call).heavy && call.count >= manyHeavyElements) ? Patience::brief
                                                                                           : Patience::any;
}

}  // namespace skel::detail
