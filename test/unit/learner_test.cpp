// What SKEL_DEVICES=auto learns, from made-up times.
#include "execution/tuner.hpp"

#include <gtest/gtest.h>

#include <array>

namespace skel::detail {
namespace {

constexpr std::size_t gpu = 0;
constexpr std::size_t cpu = 1;

/// Times are in microseconds.
struct World {
  std::array<int, 2> running;
  int moving = 0;
  /// For the host to read what the GPU has made. Zero if it does not.
  int readingBack = 0;
  /// Where the input is written before each call, if anywhere.
  std::optional<std::size_t> writer = std::nullopt;

  std::array<bool, 2> holds{false, true};
  std::array<bool, 2> isCold{true, true};
  Learner learner{2};
  int timedCalls = 0;

  /// The mean time of so many calls.
  double run(int calls) {
    double total = 0;
    for (int call = 0; call < calls; ++call) {
      if (writer) holds = {writer == gpu, writer == cpu};
      const std::array<std::size_t, 2> missing{holds[gpu] ? 0U : 4096U, holds[cpu] ? 0U : 4096U};
      const std::size_t chosen = learner.choose(missing);
      const int time = running[chosen] + (std::exchange(holds[chosen], true) ? 0 : moving) +
                       (std::exchange(isCold[chosen], false) ? 30'000 : 0);
      if (learner.isTiming()) learner.noteTime(std::chrono::microseconds(time));
      timedCalls += learner.isTiming() ? 1 : 0;
      const int reading = chosen == gpu ? readingBack : 0;
      if (readingBack != 0) learner.noteHostAccess(std::chrono::microseconds(reading));
      total += time + reading;
    }
    return total / calls;
  }
};

/// After warming up, a call takes `best` on average and is no longer timed.
void expectSettled(World& world, double best) {
  world.run(100);
  const int timedCalls = world.timedCalls;
  EXPECT_NEAR(world.run(1000), best, 0.03 * best);
  EXPECT_EQ(world.timedCalls, timedCalls);
}

TEST(Learner, TakesTheFasterDeviceForDataThatStays) {
  World small{{9, 1}, 12};
  expectSettled(small, 1);
  World large{{100, 900}, 5000};
  expectSettled(large, 100);
}

TEST(Learner, CountsMovingDataThatIsWrittenAnew) {
  World onHost{{100, 900}, 5000, 0, cpu};
  expectSettled(onHost, 900);
  World onGpu{{9, 1}, 12, 0, gpu};
  expectSettled(onGpu, 9);
  World heavy{{100, 90'000}, 5000, 0, cpu};
  expectSettled(heavy, 5100);
}

TEST(Learner, CountsReadingTheResults) {
  World world{{100, 900}, 5000, 5000};
  expectSettled(world, 900);
  EXPECT_EQ(world.learner.favourite(), cpu);
}

TEST(Learner, MovesDataOnceItStopsChanging) {
  World world{{100, 900}, 5000, 0, cpu};
  world.run(40);
  world.writer.reset();
  expectSettled(world, 100);
}

TEST(SharesBySpeed, SplitsOnlyWhereThatPays) {
  using Speeds = std::vector<Speed>;
  EXPECT_EQ(sharesBySpeed(Speeds{{1, 0.02}, {0, 0.01}, {2, 1}}, 0.01), (std::vector<Share>{{0, 8}, {1, 4}}));
  EXPECT_TRUE(sharesBySpeed(Speeds{{0, 0.01}, {1, 0.09}}, 0.01).empty());
  EXPECT_TRUE(sharesBySpeed(Speeds{{0, 1e-5}, {1, 1e-5}}, 1e-5).empty());
  EXPECT_TRUE(sharesBySpeed(Speeds{{0, 0.01}, {1, 0.01}}, 0.005).empty());
}

}  // namespace
}  // namespace skel::detail
