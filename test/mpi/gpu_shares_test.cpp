#include "mpi/gpu_shares.hpp"

#include <gtest/gtest.h>

namespace skel::detail::mpi {
namespace {

using Shares = std::vector<GpuShare>;

/// A letter stands for a card's UUID.
Shares sharesOf(const std::vector<std::string>& views) { return shareGpus(views); }

TEST(GpuShares, RanksKeepPrivateCards) { EXPECT_EQ(sharesOf({"ab", "cd"}), (Shares{{0, 1}, {0, 1}})); }

TEST(GpuShares, EachNodeIsDividedAmongItsRanks) {
  EXPECT_EQ(sharesOf({"ab", "cd", "ab", "", "cd", "ab"}),
            (Shares{{0, 3}, {0, 2}, {1, 3}, {0, 1}, {1, 2}, {2, 3}}));
}

TEST(GpuShares, ViewsThatOverlapLeaveNoCardIdle) {
  EXPECT_EQ(sharesOf({"ab", "ba", "bc"}), (Shares{{0, 1}, {0, 1}, {0, 1}}));
}

}  // namespace
}  // namespace skel::detail::mpi
