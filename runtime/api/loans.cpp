// Device memory that passes between a container and the user's own code: onDevice and fromDevice.
#include "api/located.hpp"
#include "api/runtime.hpp"
#include "memory/placement.hpp"
#include "plan/operands.hpp"

#include <skel/detail/contract/fusion.hpp>
#include <skel/on_device.hpp>

namespace skel::detail {
namespace {

/// Returns the index of the device at a place in skel::devices(). The machine is locked.
std::size_t deviceFor(const char* function, std::size_t place, Machine& machine) {
  machine.open();
  checkDeviceNumber(function, place, machine.listedCount(), {});
  const std::size_t device = machine.listed(place);
  if (const Backend::Properties& properties = machine.device(device).properties(); properties.isRemote)
    throw Error(function + (" was given " + properties.name) + ", whose memory is another MPI rank's");
  return device;
}

template <class Visit> void forEachBorrowed(const Call& call, const Visit& visit) {
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    if (operand.storage != nullptr && operand.storage->loan() != nullptr)
      visit(*operand.storage, operand.access);
  });
}

void repay(Storage& storage, bool isWritten) {
  storage.settle(true);
  Runtime& runtime = Runtime::current();
  const std::lock_guard container(storage);
  const std::lock_guard guard(runtime.machine);
  const Holder holder =
      runtime.machine.holderFor(deviceFor("fromDevice", storage.loan()->device, runtime.machine));
  // Nothing moves if the call has worked where the memory is.
  if (isWritten)
    runtime.registry.placementOf(storage).copyOut(storage, {0, storage.size()}, holder,
                                                  storage.loan()->address);
  runtime.machine.wait();
}

}  // namespace

std::byte* lend(Storage& storage, std::size_t device, bool writes, Where where) {
  runRecorded();
  storage.settle(true);
  return at(where, [&]() -> std::byte* {
    const std::lock_guard container(storage);
    Machine& machine = Runtime::current().machine;
    const std::lock_guard guard(machine);
    device = deviceFor("onDevice", device, machine);
    std::byte* first = nullptr;
    if (storage.size() != 0) {
      const Profiler::HostWork work(machine.profiler(), storage.profileMark().line, "skel::onDevice");
      first = Runtime::current().registry.placementOf(storage).lend(storage, device, writes);
    }
    machine.wait();
    return first;
  });
}

void borrow(Storage& storage, const Loan& loan, Where where) {
  at(where, [&] {
    Machine& machine = Runtime::current().machine;
    std::unique_lock guard(machine);
    const std::size_t device = deviceFor("fromDevice", loan.device, machine);
    const bool isHostMemory = !isDevice(machine.holderFor(device));
    guard.unlock();
    storage.borrow(loan, isHostMemory);
    if (isHostMemory || loan.count == 0) return;
    const std::lock_guard container(storage);
    guard.lock();
    Runtime::current().registry.placementOf(storage).borrow(storage, device, loan.address);
  });
}

void renewLoans(const Call& call) {
  forEachBorrowed(call,
                  [&](Storage& storage, Access /*access*/) { borrow(storage, *storage.loan(), call.where); });
}

void repayLoans(const Call& call) {
  runRecorded();
  forEachBorrowed(call, [&](Storage& storage, Access access) {
    at(call.where, [&] { repay(storage, writes(access)); });
  });
  renewLoans(call);
}

}  // namespace skel::detail
