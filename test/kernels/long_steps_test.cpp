// Steps too long to check against the definition: their launches everywhere, and their results on a GPU.
#include "device.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace skel::test {
namespace {

using detail::ScheduleKind;
using detail::Step;
using detail::StepKind;

StepKind wholeCall(const Case& tested) {
  if (tested.schedule == ScheduleKind::map) return StepKind::map;
  return tested.schedule == ScheduleKind::reduce ? StepKind::reduce : StepKind::scan;
}

constexpr detail::GpuLimits sm75{
    .multiprocessors = 40, .threads = 1024, .sharedBytes = 64 << 10, .sharedBytesOfBlock = 64 << 10};
constexpr detail::GpuLimits sm86{
    .multiprocessors = 84, .threads = 1536, .sharedBytes = 100 << 10, .sharedBytesOfBlock = 99 << 10};
constexpr detail::GpuLimits sm90{
    .multiprocessors = 132, .threads = 2048, .sharedBytes = 228 << 10, .sharedBytesOfBlock = 227 << 10};

/// Notes what a step asks for, and runs nothing.
struct Recorder final : detail::GpuQueue {
  Recorder(const Case& tested, std::uint64_t count, const detail::GpuLimits& card = sm90) : card(card) {
    const std::array<void*, 4> operands{};
    const ByteVector argBlock(tested.traits.argBlockSize);
    tested.fibers(
        {.kind = wholeCall(tested), .count = count, .operands = operands.data(), .argBlock = argBlock.data()},
        *this);
  }

  void launch(const Launch& launch) override { launches.push_back(launch); }
  void callLibrary(LibraryCall /*call*/, void* /*argument*/) override {}
  void* scratch(std::size_t size) override {
    memory.resize(memory.size() + size);
    return memory.data();
  }
  Board board(std::size_t size) override { return {scratch(size), 1}; }
  [[nodiscard]] const detail::GpuLimits& limits() const override { return card; }

  detail::GpuLimits card;
  std::vector<Launch> launches;
  ByteVector memory;
};

TEST(Launches, ScratchIsASmallShareOfTheData) {
  for (const Case& tested : cases()) {
    std::size_t size = tested.accumulatorSize;
    for (const OperandShape& operand : tested.operands) size = std::max(size, operand.size);
    for (const std::size_t bytes : {1U << 25, 1U << 28}) {
      // A scan of large values keeps a total for each tile, which holds few of them.
      const std::size_t share = std::string_view(tested.name) == "ScanLarge" ? 60 : 100;
      EXPECT_LT(Recorder(tested, bytes / size).memory.size(), bytes / share) << tested.name << ", " << bytes;
    }
  }
}

TEST(Launches, ShortStepsTakeOneLaunchAndNoMemory) {
  for (const char* name : {"MapWords", "ReduceWords", "ScanWords"}) {
    const Recorder recorded(caseNamed(name), 8192);
    EXPECT_EQ(recorded.launches.size(), 1U) << name;
    EXPECT_TRUE(recorded.memory.empty()) << name;
  }
}

TEST(Launches, HeavyElementsGetAThreadEachOnEveryMultiprocessor) {
  for (const char* name : {"MapHeavy", "ReduceHeavy", "ScanHeavy"}) {
    const Recorder recorded(caseNamed(name), 65536);
    const detail::GpuQueue::Launch& first = recorded.launches.front();
    EXPECT_EQ(first.blocks * first.threads, 65536U) << name;
    EXPECT_GE(first.blocks, sm90.multiprocessors) << name;
  }
}

TEST(Launches, SeveralBlocksOfAScanShareAMultiprocessor) {
  for (const detail::GpuLimits& card : {sm75, sm86, sm90}) {
    const Recorder recorded(caseNamed("ScanWords"), 1U << 24, card);
    const detail::GpuQueue::Launch& launch = recorded.launches.back();
    EXPECT_GT(launch.sharedBytes, 0U);
    EXPECT_LE(launch.sharedBytes, card.sharedBytesFor(3)) << card.sharedBytes;
  }
}

TEST(Launches, AMapTooLongForOneGridIsSplit) {
  const std::uint64_t count = std::uint64_t{1} << 40;
  const Recorder recorded(caseNamed("MapHeavy"), count);
  std::uint64_t threads = 0;
  for (const detail::GpuQueue::Launch& launch : recorded.launches) {
    EXPECT_LT(launch.blocks, 1U << 31);
    threads += std::uint64_t{launch.blocks} * launch.threads;
  }
  EXPECT_EQ(threads, count);
}

/// One step of more than 2^32 bytes must end as it does in chunks, which the other tests cover.
class PastFourBillion : public testing::Test {
 protected:
  static constexpr std::uint8_t chunkShift = 30;
  static constexpr std::uint64_t chunks = 5;
  static constexpr std::uint64_t lastChunk = (chunks - 1) << chunkShift;
  static constexpr std::uint64_t tail = 100'003;
  static constexpr std::uint64_t count = lastChunk + tail;

  void SetUp() override {
    device_ = cudaDevice();
    if (!device_) GTEST_SKIP() << "no GPU";
    try {
      in_ = device_->allocate(count);
      out_ = device_->allocate(count);
    } catch (const std::bad_alloc&) {
      GTEST_SKIP() << "the GPU has too little memory";
    }
    totals_ = device_->allocate(chunks);

    // The period is odd, so an index cut to 32 bits reads other bytes.
    ByteVector period(tail);
    std::ranges::generate(period,
                          [random = std::mt19937()]() mutable { return static_cast<std::byte>(random()); });
    device_->copy(in_.get(), period.data(), tail);
    for (std::uint64_t filled = tail; filled < count; filled *= 2) {
      device_->copy(in_.get() + filled, in_.get(), std::min(filled, count - filled));
    }
  }

  void run(const Case& tested, Step step) const {
    const std::array<void*, 2> operands{in_.get() + step.first, out() + step.first};
    const ByteVector argBlock(tested.traits.argBlockSize, std::byte{0x77});
    step.operands = operands.data();
    step.argBlock = argBlock.data();
    step.chunkShift = chunkShift;
    device_->run(tested, step);
  }

  void runChunkTotals(const Case& tested) const {
    for (std::uint64_t chunk = 0; chunk < chunks; ++chunk) {
      const std::uint64_t size = chunk + 1 == chunks ? tail : std::uint64_t{1} << chunkShift;
      run(tested, {.kind = StepKind::chunkTotals,
                   .first = chunk << chunkShift,
                   .count = size,
                   .out = totals() + chunk});
    }
  }

  /// Reads bytes of the output and clears them.
  [[nodiscard]] ByteVector take(std::uint64_t first, std::size_t size) const {
    ByteVector found(size);
    device_->copy(found.data(), out() + first, size);
    device_->copy(out() + first, ByteVector(size).data(), size);
    return found;
  }

  [[nodiscard]] std::byte* out() const { return out_.get(); }
  [[nodiscard]] std::byte* totals() const { return totals_.get(); }

 private:
  std::unique_ptr<Device> device_;
  std::shared_ptr<std::byte> in_;
  std::shared_ptr<std::byte> out_;
  std::shared_ptr<std::byte> totals_;
};

TEST_F(PastFourBillion, GpuMaps) {
  const Case& tested = caseNamed("MapBytes");
  run(tested, {.kind = StepKind::map, .count = count});
  const ByteVector whole = take(lastChunk, tail);
  run(tested, {.kind = StepKind::map, .first = lastChunk, .count = tail});
  EXPECT_EQ(whole, take(lastChunk, tail));
}

TEST_F(PastFourBillion, GpuReduces) {
  const Case& tested = caseNamed("ReduceBytes");
  run(tested, {.kind = StepKind::reduce, .count = count, .out = out()});
  const ByteVector whole = take(0, 1);
  runChunkTotals(tested);
  run(tested, {.kind = StepKind::reduceTotals, .count = chunks, .out = out(), .totals = totals()});
  EXPECT_EQ(whole, take(0, 1));
}

TEST_F(PastFourBillion, GpuScans) {
  const Case& tested = caseNamed("ScanBytes");
  run(tested, {.kind = StepKind::scan, .count = count, .out = out()});
  const ByteVector whole = take(lastChunk, tail);
  runChunkTotals(tested);
  run(tested, {.kind = StepKind::prefixTotals, .count = chunks, .totals = totals()});
  run(tested, {.kind = StepKind::scan,
               .first = lastChunk,
               .count = tail,
               .out = out() + lastChunk,
               .totals = totals() + chunks - 1});
  EXPECT_EQ(whole, take(lastChunk, tail));
}

}  // namespace
}  // namespace skel::test
