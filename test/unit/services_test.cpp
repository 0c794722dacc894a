// Settings, the memory pool and the thread threadPool, each alone.
#include "device/memory_pool.hpp"
#include "device/settings.hpp"
#include "fixture.hpp"

#include <barrier>
#include <thread>

namespace skel::detail {
namespace {

using test::errorOf;

std::string devicesFor(std::string_view text, std::size_t gpus, std::size_t sharer = 0,
                       std::size_t sharers = 1) {
  std::string names;
  for (const DeviceChoice device :
       parseDevices(text, [&] { return GpuCensus{gpus, "no driver", false, sharer, sharers}; })) {
    names += (names.empty() ? "" : " ") + nameOf(device);
  }
  return names;
}

TEST(ParseDevices, DefaultsToEveryGpuElseTheCpu) {
  EXPECT_EQ(devicesFor("", 2), "gpu:0 gpu:1");
  EXPECT_EQ(devicesFor(" ", 0), "cpu");
}

TEST(ParseDevices, TakesRepeatsMixesSpacesAndCapitals) {
  EXPECT_EQ(devicesFor("gpu:1, GPU : 1,sim:2 ,Cpu,sim:1", 2), "gpu:1 gpu:1 sim:0 sim:1 cpu sim:2");
}

TEST(ParseDevices, WeightsEachDeviceOfAnItem) {
  std::vector<double> weights;
  for (const DeviceChoice device : parseDevices("sim:2*5, cpu * 0.5,sim:1", {}))
    weights.push_back(device.weight);
  EXPECT_EQ(weights, (std::vector<double>{5, 5, 0.5, 1}));
}

TEST(ParseDevices, AutoAddsTheCpuToTheGpus) {
  EXPECT_EQ(devicesFor(" Auto", 2), "gpu:0 gpu:1 cpu");
  EXPECT_EQ(devicesFor("auto", 0), "cpu");
}

TEST(ParseDevices, RanksShareOutTheirGpus) {
  EXPECT_EQ(devicesFor("", 8, 1, 3), "gpu:3 gpu:4 gpu:5");
  EXPECT_EQ(devicesFor("", 2, 1, 4), "gpu:0");
  EXPECT_EQ(devicesFor("", 2, 2, 4), "gpu:1");
  EXPECT_EQ(devicesFor("gpu:0", 2, 1, 2), "gpu:0");
}

TEST(ParseDevices, LeavesTheDriverAloneWhenNoGpuIsNamed) {
  EXPECT_EQ(parseDevices("cpu,sim:2", []() -> GpuCensus { throw std::logic_error("asked"); }).size(), 3U);
}

TEST(ParseDevices, NamesTheSettingTheValueAndWhatIsAllowed) {
  for (const std::string text : {"tpu",
                                 "gpu",
                                 "gpu:",
                                 "gpu:-1",
                                 "gpu:0x",
                                 "cpu:2",
                                 "sim:0",
                                 "cpu,",
                                 ",cpu",
                                 "sim:1025",
                                 "sim:1000,sim:1000",
                                 "gpu:99999999999999999999",
                                 "gpu:2",
                                 "cpu*",
                                 "cpu*0",
                                 "cpu*-1",
                                 "cpu*2*2",
                                 "*2",
                                 "cpu*nan",
                                 "auto,cpu",
                                 "auto*2"}) {
    const std::string message = errorOf([&] { devicesFor(text, 2); });
    EXPECT_TRUE(message.starts_with("SKEL_DEVICES=\"" + text + "\": ")) << text << ": " << message;
    EXPECT_NE(message.find("allowed is"), std::string::npos) << text;
  }
  EXPECT_NE(errorOf([] { devicesFor("gpu:0", 0); }).find("gpu:0 is not there (no GPU is usable: no driver)"),
            std::string::npos);
}

TEST(ParseMemoryLimit, TakesUnitsInAnyCaseAndNamesWhatIsAllowed) {
  for (const char* text : {"512M", " 512 mb ", "0.5G", ".5GiB", "524288k", "536870912"})
    EXPECT_EQ(parseMemoryLimit(text), std::size_t{512} << 20) << text;
  EXPECT_EQ(parseMemoryLimit(" "), SIZE_MAX);
  for (const std::string text :
       {"0", "512", "-1G", "0,5G", "1e9", "G", "5X", "inf", "nan", "9999999999T", "1G 2"}) {
    EXPECT_EQ(test::errorOf([&] { parseMemoryLimit(text); }),
              "SKEL_MEMORY_LIMIT=\"" + text +
                  "\": allowed is a size of at least 4K, in bytes or with K, M, G or T, such as 512M, 512MB "
                  "or 0.5G");
  }
}

TEST(ParseThreads, TakesAPositiveNumber) {
  EXPECT_EQ(parseThreads("", 6), 6U);
  EXPECT_EQ(parseThreads(" 12 ", 6), 12U);
  for (const char* text : {"0", "-1", "1.5", "4097"}) EXPECT_THROW(parseThreads(text, 6), Error) << text;
}

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Hands out addresses with no memory behind them.
class Pool : public testing::Test, public MemoryPool::Source {
 protected:
  std::byte* obtain(std::size_t bytes) override {
    if (held_ + bytes > capacity_) return nullptr;
    held_ += bytes;
    return sizes_.emplace(reinterpret_cast<std::byte*>(++obtained_ * Block::alignment), bytes).first->first;
  }
  void giveBack(std::byte* address) noexcept override { held_ -= sizes_.extract(address).mapped(); }

  std::size_t capacity_ = 100 * mebibyte;
  std::size_t held_ = 0;
  std::size_t obtained_ = 0;
  std::map<std::byte*, std::size_t> sizes_;
  MemoryPool pool_{*this};
};

TEST_F(Pool, ReusesOnlyABlockOfNearlyTheSize) {
  const Block block = pool_.allocate(32 * mebibyte);
  pool_.release(block);
  EXPECT_NE(pool_.allocate(16 * mebibyte).address, block.address);
  EXPECT_EQ(pool_.allocate(30 * mebibyte).address, block.address);
  EXPECT_NE(pool_.allocate(30 * mebibyte).address, block.address);
}

TEST_F(Pool, GivesIdleBlocksBackBeforeFailing) {
  pool_.release(pool_.allocate(50 * mebibyte));
  EXPECT_NE(pool_.allocate(80 * mebibyte).address, nullptr);
  EXPECT_EQ(held_, 80 * mebibyte);
  EXPECT_EQ(pool_.allocate(30 * mebibyte).address, nullptr);
}

TEST_F(Pool, StaysBoundedWhenSizesKeepChanging) {
  capacity_ = SIZE_MAX;
  for (std::size_t size = 2; size <= 400; size += 2) {
    pool_.release(pool_.allocate(size * mebibyte));
    ASSERT_LE(held_, std::max<std::size_t>(3 * size, 128) * mebibyte);
  }
}

TEST(ThreadPool, RunsEachPartAtOnceOnItsOwnPersistentThread) {
  ThreadPool threadPool;
  std::array<std::array<std::thread::id, 3>, 2> rounds;
  std::barrier together(3);
  for (auto& threads : rounds) {
    threadPool.run(3, [&](std::size_t part) {
      together.arrive_and_wait();
      threads[part] = std::this_thread::get_id();
    });
  }
  EXPECT_EQ(rounds[0], rounds[1]);
  EXPECT_EQ(rounds[0][0], std::this_thread::get_id());
  threadPool.run(1, [](std::size_t /*part*/) { EXPECT_FALSE(onPoolThread()); });
}

TEST(ThreadPool, RethrowsTheLowestPartsErrorAfterAllHaveEnded) {
  ThreadPool threadPool;
  std::atomic<int> ended = 0;
  const auto task = [&](std::size_t part) {
    ++ended;
    if (part >= 2) throw Error(std::to_string(part));
  };
  EXPECT_EQ(errorOf([&] { threadPool.run(4, task); }), "2");
  EXPECT_EQ(ended, 4);
  EXPECT_EQ(errorOf([&] { threadPool.run(2, task); }), "");
}

}  // namespace
}  // namespace skel::detail
