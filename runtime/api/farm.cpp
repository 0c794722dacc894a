// Gives each task of a farm a thread and a device set.
#include "api/runtime.hpp"
#include "api/waiting_calls.hpp"

#include <skel/farm.hpp>

namespace skel::detail {
namespace {

/// Tasks get neighbouring devices. Where there are too few, they take them in turn.
Shares sharesOfTask(Shares all, std::size_t tasks, std::size_t task) {
  if (tasks > all.size()) return all.subspan(task % all.size(), 1);
  const Range own = evenShare(all.size(), tasks, task);
  return all.subspan(own.begin, own.size());
}

}  // namespace

void runFarm(std::span<FarmTask* const> tasks) {
  runRecordedQuietly("a farm has begun");
  Machine& machine = Runtime::current().machine;
  std::vector<DeviceSet> sets(tasks.size());
  {
    const std::lock_guard guard(machine);
    machine.open();
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      const Shares own = sharesOfTask(machine.deviceSet().shares, tasks.size(), task);
      sets[task].shares.assign(own.begin(), own.end());
    }
  }
  ThreadPool().run(tasks.size(), [&](std::size_t task) {
    lendThreadToUser();
    DeviceSet* const outer = std::exchange(devicesOfTask, &sets[task]);
    tasks[task]->run();
    runRecordedQuietly("its task has ended");
    devicesOfTask = outer;
  });
}

}  // namespace skel::detail
