// What the launcher (mpirun, srun and their kin) tells a process through its environment, before MPI starts.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

namespace skel::detail::mpi {

/// The value of a variable, or nothing.
using Environment = std::function<std::string_view(const char* name)>;

/// A count that the launcher does not give is 1.
struct RankInfo {
  std::size_t ranks = 1;
  /// The ranks on this node, and this one's place among them.
  std::size_t localRank = 0;
  std::size_t localRanks = 1;

  friend bool operator==(const RankInfo&, const RankInfo&) = default;
};

/// Nothing if no launcher has started this process. `hasTerminal` tells of its standard input.
std::optional<RankInfo> readLauncher(const Environment& environment, bool hasTerminal);

}  // namespace skel::detail::mpi
