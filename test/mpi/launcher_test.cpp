#include "environment.hpp"

#include <gtest/gtest.h>

namespace skel::detail::mpi {
namespace {

std::optional<RankInfo> read(const std::string& variables, bool hasTerminal = false) {
  return readLauncher(environmentOf(variables), hasTerminal);
}

const std::string batchScript = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=11 ";
const std::string step = "SLURM_STEP_NUM_TASKS=11 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_LOCALID=2 ";

TEST(Launcher, IsAbsentFromAShellAndABatchScript) {
  EXPECT_EQ(read("HOME=/"), std::nullopt);
  EXPECT_EQ(read(batchScript), std::nullopt);
  EXPECT_EQ(read(batchScript + "SLURM_STEP_NUM_TASKS=1"), std::nullopt);
}

TEST(Launcher, ReadsEachMpirun) {
  const RankInfo expected{8, 1, 4};
  EXPECT_EQ(read("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_RANK=1 "
                 "OMPI_COMM_WORLD_LOCAL_SIZE=4"),
            expected);
  EXPECT_EQ(read("MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_SIZE=8 MV2_COMM_WORLD_LOCAL_RANK=1 "
                 "MV2_COMM_WORLD_LOCAL_SIZE=4"),
            expected);
  EXPECT_EQ(read("PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4"), expected);
  EXPECT_EQ(read("PALS_RANKID=5 PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=4"), (RankInfo{1, 1, 4}));
}

TEST(Launcher, KnowsARankByAnyProcessManager) {
  for (const char* const variable : {"PMIX_RANK=3", "PMI_RANK=3", "PMI_ID=3"})
    EXPECT_EQ(read(variable), RankInfo{}) << variable;
}

TEST(Launcher, ReadsSrunWithEveryPmi) {
  for (const char* const pmi : {"", "PMI_RANK=6 PMI_SIZE=11", "PMIX_RANK=6"})
    EXPECT_EQ(read(step + "SLURM_NODEID=1 " + pmi), (RankInfo{11, 2, 4})) << pmi;
  EXPECT_EQ(read(step + "SLURM_NODEID=0"), (RankInfo{11, 2, 4}));
  EXPECT_EQ(read(step + "SLURM_NODEID=2"), (RankInfo{11, 2, 3}));
}

TEST(Launcher, LeavesAProgramInAnInteractiveStepAlone) {
  EXPECT_EQ(read(step, true), std::nullopt);
  EXPECT_EQ(read(step + "PMIX_RANK=0", true), (RankInfo{11, 2, 4}));
}

TEST(Launcher, PrefersMpirunToTheStepOfItsDaemons) {
  EXPECT_EQ(read(step + "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1"), RankInfo{});
  EXPECT_EQ(read(step + "PMI_RANK=0 PMI_SIZE=1 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1"), RankInfo{});
}

TEST(Launcher, IgnoresAPlaceThatMakesNoSense) {
  EXPECT_EQ(read("PMI_SIZE=2 MPI_LOCALRANKID=3 MPI_LOCALNRANKS=0"), RankInfo{2});
  EXPECT_EQ(read("SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=1 SLURM_NODEID=9 SLURM_STEP_TASKS_PER_NODE=(x,"),
            RankInfo{2});
}

}  // namespace
}  // namespace skel::detail::mpi
