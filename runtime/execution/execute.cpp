#include "execution/execute.hpp"

#include "memory/eviction.hpp"

namespace skel::detail {
namespace {

/// The one device that the call must run on, if any, as when a container has a `single` distribution.
std::optional<Share> onlyDeviceFor(const Call& call, const Machine& machine) {
  // Under --check, stores that collide are noticed only if they are on one device.
  const auto hasShadow = [](const Binding& binding) { return binding.shadowAt != Binding::none; };
  if (std::ranges::any_of(call.bindings, hasShadow)) return Share{machine.listed(0)};
  std::optional<Share> only;
  if (std::ranges::any_of(call.bindings, &Binding::needsOneDevice)) only = Share{machine.listed(0)};
  const auto consider = [&](const Operand& operand) {
    if (operand.storage != nullptr && operand.storage->distribution().kind == Distribution::Kind::single)
      only = Share{machine.listed(operand.storage->distribution().device % machine.listedCount())};
  };
  for (const Binding& binding : call.bindings) consider(binding.elements);
  for (const Operand& operand : call.operands) consider(operand);
  return only;
}

}  // namespace

void execute(const Call& call, Registry& registry, Inspector& inspector, Tuner& tuner, CallLocks& locks) {
  Machine& machine = registry.machine();
  const auto runOn = [&](Shares shares) {
    while (const std::optional<OutOfMemory> shortage =
               runResident(call, shares, inspector, registry, locks)) {
      locks.retakeInputs();
      // Even a call that is bound to one device may be streamed through all.
      if (!makeRoomFor(*shortage, call, registry))
        return runStreamed(call, machine.deviceSet().shares, registry);
    }
  };
  const auto runForTuner = [&](Shares shares) {
    runOn(shares);
    return call.result != nullptr;
  };
  const auto run = [&] {
    if (const std::optional<Share> only = onlyDeviceFor(call, machine)) return runOn({&*only, 1});
    if (machine.isTuned() && devicesOfTask == nullptr) return tuner.run(call, runForTuner);
    runOn(machine.deviceSet().shares);
  };
  if (machine.profiler() == nullptr) return run();
  machine.profiler()->recordCall(call, run);
}

}  // namespace skel::detail
