#include "memory_pressure.hpp"

#include "backends/host.hpp"
#include "data_used.hpp"
#include "placement.hpp"

#include <set>

namespace skel::detail {
namespace {

std::set<const Storage*> containersOf(const Call& call) {
  std::set<const Storage*> containers;
  forEachDataUsed(call,
                  [&](const Operand& operand, std::size_t /*count*/) { containers.insert(operand.storage); });
  containers.erase(nullptr);
  return containers;
}

bool fitHost(const std::set<const Storage*>& containers) {
  std::size_t room = hostMemoryBytes();
  for (const Storage* const storage : containers) {
    const std::size_t bytes = storage->size() * storage->elementSize();
    if (bytes > room) return false;
    room -= bytes;
  }
  return true;
}

}  // namespace

bool makeRoomFor(const OutOfMemory& shortage, const Call& call, Machine& machine) {
  const std::set<const Storage*> containers = containersOf(call);
  const auto isNeeded = [&](const Placement& placement) {
    return std::ranges::any_of(containers,
                               [&](const Storage* storage) { return storage->residence() == &placement; });
  };
  bool isOnDevice = false;
  std::size_t freed = 0;
  for (std::size_t place = 0; place < machine.listedCount(); ++place) {
    const std::size_t device = machine.listed(place);
    const Backend::Properties& properties = machine.device(device).properties();
    if (properties.inPlace || !shortage.isOn(properties.name)) continue;
    isOnDevice = true;
    machine.claim(device);
    // Nothing is evicted for a size that the host could not take either, as it is most likely a mistake.
    if (shortage.bytes() <= hostMemoryBytes()) freed += machine.evict(device, shortage.bytes(), isNeeded);
    machine.device(device).trimMemory();
  }
  if (!isOnDevice || (freed == 0 && !fitHost(containers))) throw shortage;
  return freed != 0;
}

}  // namespace skel::detail
