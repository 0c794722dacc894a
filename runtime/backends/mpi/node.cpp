#include "backends/mpi/node.hpp"

#include "settings.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

namespace skel::detail::mpi {

Neighbours meetNeighbours() {
  struct View {
    cpu_set_t cores;
    std::size_t gpus;
  };
  View own{{}, std::hash<std::string_view>{}(setting("CUDA_VISIBLE_DEVICES"))};
  sched_getaffinity(0, sizeof own.cores, &own.cores);

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int place = 0;
  int count = 0;
  MPI_Comm_rank(node, &place);
  MPI_Comm_size(node, &count);
  std::vector<View> views(count);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, views.data(), sizeof own, MPI_BYTE, node);
  MPI_Comm_free(&node);

  Neighbours neighbours;
  for (int other = 0; other < count; ++other) {
    if (other == place) continue;
    View& view = views[other];
    CPU_AND(&view.cores, &view.cores, &own.cores);
    if (CPU_COUNT(&view.cores) != 0) ++neighbours.coreSharers;
    if (view.gpus != own.gpus) continue;
    ++neighbours.gpuSharers;
    if (other < place) ++neighbours.gpuSharer;
  }
  return neighbours;
}

bool isCudaAware() {
  // Open MPI and MPICH have it, but only in some versions.
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() != 0;
}

}  // namespace skel::detail::mpi
