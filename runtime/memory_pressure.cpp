#include "memory_pressure.hpp"

#include "backends/host.hpp"
#include "placement.hpp"

namespace skel::detail {
namespace {

template <class Test> bool anyContainer(const Call& call, Test test) {
  const auto passes = [&](const Operand& operand) {
    return operand.storage != nullptr && test(*operand.storage);
  };
  return std::ranges::any_of(call.operands, passes) ||
         std::ranges::any_of(call.bindings, passes, &Binding::elements);
}

}  // namespace

bool makeRoomFor(const OutOfMemory& shortage, const Call& call, Machine& machine) {
  const bool fitsHost = !anyContainer(call, [](const Storage& storage) {
    return storage.size() * storage.elementSize() > hostMemoryBytes();
  });
  const auto isNeeded = [&](const Placement& placement) {
    return anyContainer(call, [&](const Storage& storage) { return storage.residence() == &placement; });
  };
  bool isOnDevice = false;
  std::size_t freed = 0;
  for (std::size_t device = 0; device < machine.deviceCount(); ++device) {
    const Backend::Properties& properties = machine.device(device).properties();
    if (properties.inPlace || !shortage.isOn(properties.name)) continue;
    isOnDevice = true;
    // Nothing is evicted for a size that the host could not take either, as it is most likely a mistake.
    if (shortage.bytes() <= hostMemoryBytes()) freed += machine.evict(device, shortage.bytes(), isNeeded);
    machine.device(device).trimMemory();
  }
  if (!isOnDevice || (freed == 0 && !fitsHost)) throw shortage;
  return freed != 0;
}

}  // namespace skel::detail
