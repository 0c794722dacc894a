// The cores and memory that the process may use. Limits are read from a made-up /proc and /sys in a temporary
// folder.
#include "support/host_limits.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace skel::detail {
namespace {

class Quota : public testing::Test {
 protected:
  ~Quota() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }
  [[nodiscard]] std::optional<std::size_t> cores() const { return coresInQuota(root_); }
  /// Of a machine with 1000 bytes of memory and 500 of swap.
  [[nodiscard]] HostMemory memory() const { return withinGroupLimits({1000, 1500}, root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "skel-quota-" + std::to_string(getpid());
};

TEST_F(Quota, OfVersionTwoIsTheTightestOnTheWayUpRoundedUp) {
  EXPECT_EQ(cores(), std::nullopt);
  write("proc/self/mountinfo",
        "1 0 8:1 / / rw - ext4 /dev/sda rw\n"
        "2 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("proc/self/cgroup", "0::/pod/job");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000");
  EXPECT_EQ(cores(), std::nullopt);
  write("sys/fs/cgroup/pod/job/cpu.max", "800000 100000");
  EXPECT_EQ(cores(), 8U);
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  EXPECT_EQ(cores(), 3U);
  write("sys/fs/cgroup/cpu.max", "1000 100000");
  EXPECT_EQ(cores(), 1U);
  write("sys/fs/cgroup/cpu.max", "1000 0");
  EXPECT_EQ(cores(), 3U);
}

TEST_F(Quota, OfVersionOneIsFoundBelowAContainersMount) {
  write("proc/self/mountinfo",
        "3 1 0:27 /docker/a /cg/set rw - cgroup cgroup rw,cpuset\n"
        "4 1 0:28 /docker/a /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct");
  write("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/a/job\n0::/");
  for (const std::string folder : {"cg/set", "cg/cpu", "cg/cpu/job"}) {
    write(folder + "/cpu.cfs_period_us", "50000");
    write(folder + "/cpu.cfs_quota_us", folder == "cg/set" ? "50000" : "-1");
  }
  EXPECT_EQ(cores(), std::nullopt);
  write("cg/cpu/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(cores(), 4U);
  write("cg/cpu/job/cpu.cfs_quota_us", "100000");
  EXPECT_EQ(cores(), 2U);
}

TEST_F(Quota, OfMemoryInVersionTwoLimitsSwapApart) {
  write("proc/self/mountinfo", "2 1 0:26 / /cg rw - cgroup2 cgroup2 rw");
  write("proc/self/cgroup", "0::/pod/job");
  write("cg/pod/job/memory.max", "max");
  EXPECT_EQ(memory(), (HostMemory{1000, 1500}));
  write("cg/pod/memory.max", "300");
  EXPECT_EQ(memory(), (HostMemory{300, 800}));
  write("cg/pod/job/memory.max", "400");
  write("cg/pod/job/memory.swap.max", "0");
  EXPECT_EQ(memory(), (HostMemory{300, 300}));
}

TEST_F(Quota, OfMemoryInVersionOneLimitsMemoryAndSwapTogether) {
  write("proc/self/mountinfo", "4 1 0:28 / /cg/memory rw - cgroup cgroup rw,memory");
  write("proc/self/cgroup", "3:cpu:/other\n2:memory:/job\n0::/");
  write("cg/memory/memory.limit_in_bytes", "9223372036854771712");
  write("cg/memory/other/memory.limit_in_bytes", "1");
  EXPECT_EQ(memory(), (HostMemory{1000, 1500}));
  write("cg/memory/job/memory.limit_in_bytes", "300");
  EXPECT_EQ(memory(), (HostMemory{300, 800}));
  write("cg/memory/job/memory.memsw.limit_in_bytes", "450");
  EXPECT_EQ(memory(), (HostMemory{300, 450}));
}

TEST(Cores, FollowTheAffinityMask) {
  std::thread([] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    EXPECT_EQ(availableCores(), 1U);
  }).join();
}

}  // namespace
}  // namespace skel::detail
