#include "mpi/launcher.hpp"

#include <array>
#include <charconv>

namespace skel::detail::mpi {
namespace {

struct Variables {
  const char* rank;
  const char* ranks;
  const char* localRank;
  const char* localRanks;
};

/// These come before Slurm, as a launcher may start its daemons with srun, and its ranks then inherit the
/// variables that describe the daemons.
constexpr std::array launchers{
    Variables{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
              "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Variables{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
              "MV2_COMM_WORLD_LOCAL_SIZE"},
    Variables{"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    // MPICH's Hydra. PMI_RANK would not tell it from `srun --mpi=pmi2`.
    Variables{"MPI_LOCALRANKID", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
};

/// The number that `text` starts with.
std::size_t numberOr(std::size_t fallback, std::string_view text) {
  std::from_chars(text.begin(), text.end(), fallback);
  return fallback;
}

/// Slurm spells the tasks of three nodes as "4(x2),3".
std::size_t tasksOnNode(std::string_view list, std::size_t node) {
  while (true) {
    const std::string_view item = list.substr(0, list.find(','));
    const std::size_t times = item.find('x');
    const std::size_t nodes = times == std::string_view::npos ? 1 : numberOr(1, item.substr(times + 1));
    if (node < nodes || item.size() == list.size()) return numberOr(1, item);
    node -= nodes;
    list.remove_prefix(item.size() + 1);
  }
}

}  // namespace

std::optional<RankInfo> readLauncher(const Environment& environment, bool hasTerminal) {
  const auto isSet = [&](const char* name) { return !environment(name).empty(); };
  const auto count = [&](const char* name) { return numberOr(1, environment(name)); };
  const auto place = [&](const char* name) { return numberOr(0, environment(name)); };
  const auto checked = [](std::size_t ranks, std::size_t localRank, std::size_t localRanks) {
    return localRank < localRanks ? RankInfo{ranks, localRank, localRanks} : RankInfo{ranks};
  };
  for (const Variables& names : launchers) {
    if (isSet(names.rank))
      return checked(count(names.ranks), place(names.localRank), count(names.localRanks));
  }
  // With PMI-1, srun sets only Slurm's own variables. A batch script has SLURM_PROCID too, but is in no step,
  // and a program typed into the shell of `srun --pty` is the only one of its step.
  const bool hasPmi = isSet("PMIX_RANK") || isSet("PMI_RANK") || isSet("PMI_ID");
  if (const std::size_t tasks = count("SLURM_STEP_NUM_TASKS"); tasks > 1 && (hasPmi || !hasTerminal)) {
    return checked(tasks, place("SLURM_LOCALID"),
                   tasksOnNode(environment("SLURM_STEP_TASKS_PER_NODE"), place("SLURM_NODEID")));
  }
  return hasPmi ? std::optional(RankInfo{count("PMI_SIZE")}) : std::nullopt;
}

}  // namespace skel::detail::mpi
