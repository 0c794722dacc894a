#include "mpi/cuda_awareness.hpp"

#include "environment.hpp"

#include <skel/error.hpp>

#include <gtest/gtest.h>

namespace skel::detail::mpi {
namespace {

TEST(CudaAwareness, TrustsOnlyAnAnswerAboutTheRun) {
  EXPECT_FALSE(answersAtRunTime("Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4"));
  EXPECT_TRUE(answersAtRunTime("Open MPI v5.0.8, package: Open MPI"));
  EXPECT_TRUE(answersAtRunTime("Open MPI v10.0.0"));
  EXPECT_FALSE(answersAtRunTime("MPICH Version:\t3.4.2\n"));
  EXPECT_TRUE(answersAtRunTime("MPICH Version:\t4.0.2\nMPICH Release date:"));
  EXPECT_TRUE(answersAtRunTime("MPICH Version:      4.3.0\n"));
  EXPECT_FALSE(answersAtRunTime("MVAPICH2 Version      :\t2.3.7\n"));
  EXPECT_FALSE(answersAtRunTime(""));
}

TEST(CudaAwareness, SettingIsZeroOrOne) {
  EXPECT_EQ(parseMpiCuda(" "), std::nullopt);
  EXPECT_EQ(parseMpiCuda("0"), std::optional(false));
  EXPECT_EQ(parseMpiCuda(" 1\n"), std::optional(true));
  for (const char* const text : {"2", "yes", "01", "1 1"}) EXPECT_THROW(parseMpiCuda(text), Error) << text;
}

TEST(CudaAwareness, SomeFabricsNeedTheGpuAtTheStart) {
  for (const char* const variables :
       {"PSM2_CUDA=1", "PSM3_CUDA=1", "MV2_USE_CUDA=1", "SKEL_MPI_CUDA=1", "PSM2_CUDA=1 SKEL_MPI_CUDA=0"})
    EXPECT_TRUE(needsGpuAtStart(environmentOf(variables))) << variables;
  for (const char* const variables : {"", "PSM2_CUDA=0", "SKEL_MPI_CUDA=0"})
    EXPECT_FALSE(needsGpuAtStart(environmentOf(variables))) << variables;
}

}  // namespace
}  // namespace skel::detail::mpi
