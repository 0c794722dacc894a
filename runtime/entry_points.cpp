// Everything that a translated program calls. One file, so that linking any of it also installs the
// containers' hook.
#include "execution.hpp"
#include "extents.hpp"
#include "image.hpp"
#include "placement.hpp"

#include <skel/on_device.hpp>

namespace skel {
namespace detail {
namespace {

/// Containers work before this has run, with more copying at worst.
[[maybe_unused]] const bool hooked = []() noexcept {
  attachResidence = [](Storage& storage) { Placement::of(storage, Machine::current()); };
  return true;
}();

/// Names the place of the user's call in whatever `work` throws.
template <class Work> auto at(Where where, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(where, error.what());
  } catch (const std::bad_alloc&) {
    fail(where, "out of memory on the host");
  }
}

}  // namespace

void run(const Call& given) {
  Call call = given;
  at(call.where, [&] {
    Bindings bindings;
    if (call.program->bindingCount != 0 && call.image == nullptr) {
      listBindings(call, bindings);
      call.bindings = bindings;
    }
    Machine& machine = Machine::current();
    CallLocks locks(call, machine);
    refuseAliases(call);
    machine.open();
    execute(call, machine, locks);
  });
}

std::byte* lend(Storage& storage, std::size_t device, bool writes, Where where) {
  return at(where, [&]() -> std::byte* {
    const std::lock_guard container(storage);
    Machine& machine = Machine::current();
    const std::lock_guard guard(machine);
    machine.open();
    checkDeviceNumber(device, machine.listedCount(), where);
    device = machine.listed(device);
    if (const Backend::Properties& properties = machine.device(device).properties(); properties.rank != 0)
      throw Error("onDevice was given " + properties.name + ", whose memory is another MPI rank's");
    std::byte* first = nullptr;
    if (storage.size() != 0) {
      const Recorder::HostWork work(machine.recorder(), storage.profileMark().line, "skel::onDevice");
      first = Placement::of(storage, machine).lend(storage, device, writes);
    }
    machine.wait();
    return first;
  });
}

}  // namespace detail

inline namespace translated {

std::vector<Device> devices() {
  detail::Machine& machine = detail::Machine::current();
  const std::lock_guard guard(machine);
  machine.open();
  std::vector<Device> devices(machine.listedCount());
  for (std::size_t index = 0; index < devices.size(); ++index) {
    devices[index].name = machine.device(machine.listed(index)).properties().name;
  }
  return devices;
}

void wait() {
  detail::Machine& machine = detail::Machine::current();
  const std::lock_guard guard(machine);
  machine.wait();
}

Stats stats() { return detail::Machine::current().stats(); }

}  // namespace translated
}  // namespace skel
