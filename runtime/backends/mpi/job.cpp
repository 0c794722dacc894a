// Starts and ends a program that runs as several ranks. Before any of the user's initialisers, every rank but
// 0 turns to serving its devices, and never returns. Rank 0 serves its own on a thread.
#include "backends/mpi/exchange.hpp"
#include "backends/mpi/remote_device.hpp"
#include "backends/mpi/server.hpp"
#include "devices.hpp"
#include "machine.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <thread>

namespace skel::detail::mpi {
namespace {

/// In the order in which a rank reads them.
constexpr std::array sharedSettings{"SKEL_DEVICES", "SKEL_THREADS"};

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
  std::deque<Exchange> exchanges;
  for (int rank = 0; rank < Wire::ofProcess().ranks(); ++rank) {
    Message& message = exchanges.emplace_back(Command{.verb = Verb::open}).message();
    for (std::size_t k = 0; k < sharedSettings.size(); ++k)
      message.putText(job->settingsAtStart[k]).putText(setting(sharedSettings[k]));
  }
  for (int rank = 0; Exchange& exchange : exchanges)
    exchange.post(rank++, sizeof(std::size_t) + mostDevices * sizeof(DeviceOffer));
  for (Exchange& exchange : exchanges) exchange.await();

  OpenDevices devices;
  for (int rank = 0; Exchange& exchange : exchanges) {
    Message& answer = exchange.answer();
    if (answer.take<Outcome>() != Outcome::done) {
      answer.take<std::size_t>();
      throw Error("on rank " + std::to_string(rank) + ": " + answer.takeText());
    }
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

/// Runs after the destructors of the user's statics, which may still use containers.
void endJob(int status, void* /*unused*/) {
  if (getpid() != job->process) return;
  Wire& wire = Wire::ofProcess();
  const std::lock_guard guard(Machine::current());
  Machine::current().stopRecording();
  std::deque<Exchange> stops;
  for (int rank = 0; rank < wire.ranks(); ++rank) stops.emplace_back(Command{.verb = Verb::stop}).post(rank);
  // Nothing can read the results of work that is still queued.
  const Instant limit = now() + std::chrono::seconds(2);
  const auto haveStopped = [&] { return std::ranges::all_of(stops, &Exchange::isOver); };
  wire.awaitPatiently(wire.ranks() - 1, [&] { return haveStopped() || now() > limit; });
  if (!haveStopped()) {
    std::fflush(nullptr);
    wire.abort(status);
  }
  job->server.join();
  wire.finalize();
}

void startJob() {
  if (!isRank()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  Wire& wire = Wire::ofProcess();
  if (wire.ranks() == 1) return wire.finalize();
  if (provided < MPI_THREAD_SERIALIZED) {
    std::fputs("skel: this MPI library cannot be used from several threads (MPI_THREAD_SERIALIZED)\n",
               stderr);
    wire.abort(EXIT_FAILURE);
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
  on_exit(endJob, nullptr);
}

}  // namespace
}  // namespace skel::detail::mpi

/// The linker is told to keep it. Kernels register with CUDA at priority 101.
extern "C" [[gnu::constructor(102)]] void skelStartMpi() { skel::detail::mpi::startJob(); }
