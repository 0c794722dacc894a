#include "mpi/node.hpp"

#include <mpi.h>
#include <sched.h>

#include <vector>

namespace skel::detail::mpi {

std::size_t countCoreSharers() {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int place = 0;
  int count = 0;
  MPI_Comm_rank(node, &place);
  MPI_Comm_size(node, &count);
  std::vector<cpu_set_t> cores(count);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, cores.data(), sizeof own, MPI_BYTE, node);
  MPI_Comm_free(&node);

  std::size_t sharers = 1;
  for (int other = 0; other < count; ++other) {
    CPU_AND(&cores[other], &cores[other], &own);
    if (other != place && CPU_COUNT(&cores[other]) != 0) ++sharers;
  }
  return sharers;
}

}  // namespace skel::detail::mpi
