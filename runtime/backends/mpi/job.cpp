// Starts and ends a program that runs as several ranks. Before any of the user's initialisers, every rank but
// 0 turns to serving its devices, and never returns. Rank 0 serves its own on a thread.
#include "backends/mpi/exchange.hpp"
#include "backends/mpi/remote_device.hpp"
#include "backends/mpi/server.hpp"
#include "devices.hpp"
#include "machine.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <thread>

namespace skel::detail::mpi {
namespace {

struct Job {
  pid_t process = getpid();
  std::vector<std::string> settingsAtStart;
  std::thread server;
};
constinit Job* job = nullptr;

/// MPI can start without a launcher too, but takes long over it. A rank's children inherit the launcher's
/// variables.
bool isRank() {
  constexpr const char* mark = "SKEL_INSIDE_MPI_RANK";
  const auto isSet = [](const char* name) { return !setting(name).empty(); };
  constexpr std::array launchers{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"};
  return !isSet(mark) && std::ranges::any_of(launchers, isSet) &&
         setenv(mark, "1", 1) == 0;  // NOLINT(concurrency-mt-unsafe): there are no other threads yet
}

OpenDevices openAll() {
  std::fenv_t environment{};
  std::fegetenv(&environment);
  std::deque<Exchange> exchanges;
  for (int rank = 0; rank < Wire::ofProcess().ranks(); ++rank) {
    Message& message = exchanges.emplace_back(Command{.verb = Verb::open}).message().put(environment);
    for (std::size_t k = 0; k < sharedSettings.size(); ++k)
      message.putText(job->settingsAtStart[k]).putText(setting(sharedSettings[k]));
  }
  for (int rank = 0; Exchange& exchange : exchanges)
    exchange.post(rank++, sizeof(std::size_t) + mostDevices * sizeof(DeviceOffer));
  for (Exchange& exchange : exchanges) exchange.await();

  OpenDevices devices;
  for (int rank = 0; Exchange& exchange : exchanges) {
    if (const auto refusal = exchange.takeRefusal()) throw Error(refusal->report);
    Message& answer = exchange.answer();
    const auto count = answer.take<std::size_t>();
    for (std::uint32_t number = 0; number < count; ++number) {
      const auto offer = answer.take<DeviceOffer>();
      devices.backends.push_back(openRemote(rank, number, offer));
      devices.weights.push_back(offer.choice.weight);
    }
    ++rank;
  }
  return devices;
}

/// MPI_Abort skips the shared libraries' destructors, which would do this.
void flushOutput() {
  std::cout.flush();
  std::clog.flush();
  std::wcout.flush();
  if (void* const flushUnits = dlsym(RTLD_DEFAULT, "_gfortran_flush_i4"))
    reinterpret_cast<void (*)(int*)>(flushUnits)(nullptr);
  std::fflush(nullptr);
}

/// Runs after the destructors of the user's statics, which may still use containers.
void endJob(int status, void* /*unused*/) {
  if (getpid() != job->process) return;
  Wire& wire = Wire::ofProcess();
  // Nothing can read the results of work that is still queued, or of another thread's call.
  const auto awaitOrAbort = [&](const std::function<bool()>& isOver) {
    const Instant limit = now() + std::chrono::seconds(1);
    bool isInTime = false;
    wire.awaitPatiently(wire.ranks() - 1, [&] { return (isInTime = isOver()) || now() > limit; });
    if (isInTime) return;
    flushOutput();
    wire.abort(status);
  };
  Machine& machine = Machine::current();
  awaitOrAbort([&] { return machine.tryLock(); });
  const std::lock_guard guard(machine, std::adopt_lock);
  machine.stopRecording();
  std::deque<Exchange> stops;
  for (int rank = 0; rank < wire.ranks(); ++rank) stops.emplace_back(Command{.verb = Verb::stop}).post(rank);
  awaitOrAbort([&] { return std::ranges::all_of(stops, &Exchange::isOver); });
  job->server.join();
  wire.finalize();
}

[[noreturn]] void refuseToStart(const char* reason) {
  std::fprintf(stderr, "skel: %s\n", reason);
  Wire::ofProcess().abort(EXIT_FAILURE);
}

void startJob() {
  if (!isRank()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  Wire& wire = Wire::ofProcess();
  if (wire.ranks() == 1) return wire.finalize();
  if (provided < MPI_THREAD_SERIALIZED)
    refuseToStart("this MPI library cannot be used from several threads (MPI_THREAD_SERIALIZED)");
  if (Machine::current().deviceCount() != 0) {
    refuseToStart(
        "a shared library's static initialiser used the devices before the MPI ranks had met; "
        "move that call into a function, or link the library statically");
  }
  const Neighbours neighbours = meetNeighbours();
  if (wire.rank() != 0) {
    serve(neighbours);
    std::fflush(nullptr);
    wire.finalize();
    _exit(EXIT_SUCCESS);
  }
  job = new Job;
  for (const char* const name : sharedSettings) job->settingsAtStart.emplace_back(setting(name));
  job->server = std::thread(serve, neighbours);
  openDevicesOfRanks = openAll;
  // A child forked before the first call has no ranks, and uses devices of its own.
  pthread_atfork(nullptr, nullptr, [] { openDevicesOfRanks = nullptr; });
  on_exit(endJob, nullptr);
  static_cast<void>(std::at_quick_exit([] { endJob(EXIT_FAILURE, nullptr); }));
}

}  // namespace
}  // namespace skel::detail::mpi

/// The linker is told to keep it. Kernels register with CUDA at priority 101.
extern "C" [[gnu::constructor(102)]] void skelStartMpi() { skel::detail::mpi::startJob(); }
