// The time that the runtime's streams and events allow on eight cards, by the fake CUDA runtime's clock. The
// tests print the figures of docs/performance.md.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"
#include "key_programs.hpp"
#include "mesh_programs.hpp"

#include <algorithm>
#include <cstdio>
#include <random>

namespace skel::test {
namespace {

using detail::Extent;
using fake_cuda::Operation;

/// Each byte stands for this many, so that a container of 8 MiB takes the time of 1 GiB.
constexpr double scale = 128;
constexpr std::size_t count = std::size_t{1} << 20;
/// A row of a square of 2^28 floats.
constexpr std::size_t halo = 64;
constexpr int cards = 8;

/// The host's costs were measured beside an H100, and the rest are assumed.
constexpr fake_cuda::Speeds speeds{.launchLatency = 2e-6,
                                   .copyLatency = 2e-6,
                                   .hostSecondsPerLaunch = 4e-6,
                                   .hostSecondsPerEvent = 0.3e-6,
                                   .memoryBandwidth = 3e12 / scale,
                                   .linkBandwidth = 400e9 / scale,
                                   .busBandwidth = 50e9 / scale};

/// In an all-gather and in a merge, each card receives a block from each other.
constexpr double linkSeconds = (cards - 1.) / cards * count * sizeof(Number) / speeds.linkBandwidth;

double secondsFor(const std::function<void()>& work) {
  wait();
  fake_cuda::takeOperations();
  const double start = fake_cuda::hostSeconds();
  work();
  wait();
  return fake_cuda::hostSeconds() - start;
}

/// Returns the time as a multiple of the links'.
double reportAgainstLinks(const char* name, double seconds) {
  std::printf("simulated %s: %.0f us, %.2f times the links' %.0f us\n", name, seconds * 1e6,
              seconds / linkSeconds, linkSeconds * 1e6);
  return seconds / linkSeconds;
}

/// Element `i` is `i`, and only the devices hold it.
Vector<Number> indicesOnDevices(detail::Distribution distribution = block()) {
  Vector<Number> numbers(count, 0);
  numbers.setDistribution(distribution);
  addIndices(count, out(numbers));
  numbers.setDistribution(block());
  return numbers;
}

void expectSumsOfNeighbours(const Vector<Number>& sums) {
  for (std::size_t i = count / cards; i < count; i += count / cards) EXPECT_EQ(sums.get(i), 2 * i - 1);
}

class Simulation : public MachineTest {
 protected:
  Simulation() {
    fake_cuda::reset({.gpus = cards, .speeds = speeds});
    useDevices("");
  }

  /// `step` makes `y` from `x`, and the two then change places.
  static double speedUp(const char* name, void (*step)(const Vector<Number>& x, Vector<Number>& y)) {
    const auto secondsOn = [&](const char* devices) {
      constexpr int steps = 4;
      useDevices(devices);
      const ScopedMachine machine;
      Vector<Number> x = indicesOnDevices();
      Vector<Number> y = indicesOnDevices();
      const auto run = [&](int times) {
        for (int done = 0; done < times; ++done) {
          step(x, y);
          x.swap(y);
        }
      };
      run(2);
      return secondsFor([&] { run(steps); }) / steps;
    };
    const double one = secondsOn("gpu:0");
    const double all = secondsOn("");
    std::printf("simulated %s: %.0f us on one card, %.0f us on all, %.1f times as fast\n", name, one * 1e6,
                all * 1e6, one / all);
    return one / all;
  }
};

/// Each card has 2^28 cells of a cube, whose planes are the band.
class WeakScaling : public MachineTest {
 protected:
  struct Fields {
    Mesh mesh;
    Vector<Number> x = Vector<Number>(mesh.edges.size(), 1);
    Vector<Number> y = x;
    Vector<Number> z = x;
  };

  static double efficiency(const char* name, void (*step)(Fields&)) {
    constexpr std::size_t cellsOfCard = std::size_t{1} << 17;
    constexpr double cellsOfEach = 2048;
    constexpr auto band = static_cast<std::size_t>(1290 * 1290 / cellsOfEach);
    fake_cuda::Speeds slower = speeds;
    for (double* bandwidth : {&slower.memoryBandwidth, &slower.linkBandwidth, &slower.busBandwidth})
      *bandwidth *= scale / cellsOfEach;
    const auto secondsOn = [&](int gpus) {
      constexpr int steps = 4;
      fake_cuda::reset({.gpus = gpus, .speeds = slower});
      useDevices("");
      const ScopedMachine machine;
      Fields fields{{gpus * cellsOfCard, band}};
      const auto run = [&](int times) {
        for (int done = 0; done < times; ++done) step(fields);
      };
      run(2);
      const double seconds = secondsFor([&] { run(steps); }) / steps;
      EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>());
      return seconds;
    };
    const double one = secondsOn(1);
    const double all = secondsOn(cards);
    std::printf("simulated %s: %.0f us on one card, %.0f us on all, %.0f%% efficient\n", name, one * 1e6,
                all * 1e6, 100 * one / all);
    return one / all;
  }
};

TEST_F(WeakScaling, OfAStencilAsALoop) {
  const auto step = [](Fields& f) {
    addNeighbours(f.mesh.band, f.x, f.y);
    f.x.swap(f.y);
  };
  EXPECT_GT(efficiency("stencil loop", step), 0.9);
}

TEST_F(WeakScaling, OfAnEdgeLoop) {
  const auto step = [](Fields& f) {
    exchangeAlongEdges(f.mesh, f.x, f.y);
    add(1, f.x.size(), in(f.y), out(f.x));
  };
  EXPECT_GT(efficiency("edge loop", step), 0.9);
}

TEST_F(WeakScaling, OfConjugateGradients) {
  const auto step = [](Fields& f) {
    const std::size_t nodes = f.x.size();
    sumEnds(f.mesh, f.x, f.y);
    composeAll(nodes, in(f.y));
    addPairs(nodes, in(f.z), in(f.y), out(f.z));
    composeAll(nodes, in(f.z));
    addPairs(nodes, in(f.z), in(f.x), out(f.x));
  };
  EXPECT_GT(efficiency("conjugate gradients", step), 0.9);
}

TEST_F(WeakScaling, OfASort) {
  constexpr std::size_t keysOfCard = std::size_t{1} << 17;
  // A card's keys stand for 2^28 of 32 bits.
  fake_cuda::Speeds slower = speeds;
  for (double* bandwidth : {&slower.memoryBandwidth, &slower.linkBandwidth, &slower.busBandwidth})
    *bandwidth *= scale / 1024;
  const auto secondsOn = [&](int gpus) {
    fake_cuda::reset({.gpus = gpus, .speeds = slower});
    const ScopedMachine machine;
    Numbers numbers(gpus * keysOfCard);
    std::ranges::generate(numbers, std::mt19937());
    Vector<Number> keys(numbers);
    add(0, keys.size(), in(keys), out(keys));
    Vector<Number> sorted(keys.size(), 0);
    const double seconds = secondsFor([&] { sortNumbers(keys.size(), in(keys), out(sorted)); });
    EXPECT_TRUE(std::ranges::is_sorted(std::as_const(sorted)));
    EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>());
    return seconds;
  };
  useDevices("");
  const double one = secondsOn(1);
  const double all = secondsOn(cards);
  std::printf("simulated sort: %.0f us on one card, %.0f us on all, %.0f%% efficient\n", one * 1e6, all * 1e6,
              100 * one / all);
  EXPECT_GT(one / all, 0.4);
}

// The order in which the devices' threads launch varies, and with it these times by up to a fifth.
TEST_F(Simulation, AMapScales) {
  EXPECT_GT(speedUp("map", [](auto& x, auto& y) { add(1, count, in(x), out(y)); }), 6.5);
}

TEST_F(Simulation, AReductionScales) {
  EXPECT_GT(speedUp("reduce", [](auto& x, auto& /*y*/) { composeAll(count, in(x)); }), 3);
}

TEST_F(Simulation, AScanScales) {
  EXPECT_GT(speedUp("scan", [](auto& x, auto& y) { composePrefixes(count, in(x), out(y)); }), 3);
}

TEST_F(Simulation, AStencilScales) {
  EXPECT_GT(
      speedUp("heat", [](auto& x,
                         auto& y) { addPrevious(count, in(x), {Extent::Kind::scaled, 1, 1, halo}, out(y)); }),
      5);
}

TEST_F(Simulation, HalosTravelAtOnce) {
  constexpr std::size_t wide = count / cards / 4;
  const Vector<Number> x = indicesOnDevices();
  Vector<Number> y = indicesOnDevices();
  secondsFor([&] { addPrevious(count, in(x), {Extent::Kind::scaled, 1, 1, wide}, out(y)); });
  std::vector<Operation> copies = fake_cuda::takeOperations();
  std::erase_if(copies, [](const Operation& done) { return done.kind != Operation::Kind::betweenCards; });
  ASSERT_EQ(copies.size(), 2U * (cards - 1));
  const double first = std::ranges::min(copies, {}, &Operation::start).start;
  const double last = std::ranges::max(copies, {}, &Operation::end).end;
  // A card receives its two halos one after the other.
  EXPECT_LT(last - first, 3 * (copies[0].end - copies[0].start));
  expectSumsOfNeighbours(y);
}

TEST_F(Simulation, LongHalosTravelWhileTheInteriorsRun) {
  constexpr std::size_t nodes = 16 * count;
  constexpr std::size_t band = 1 << 15;
  Vector<Number> x(nodes, 1);
  Vector<Number> y(nodes, 1);
  const auto fourSteps = [&] {
    for (int step = 0; step < 4; ++step, x.swap(y)) addNeighbours(band, x, y);
  };
  fourSteps();
  const double seconds = secondsFor(fourSteps) / 4;
  const double kernel = 2. * nodes / cards * sizeof(Number) / speeds.memoryBandwidth;
  const double halos = 2. * band * sizeof(Number) / speeds.linkBandwidth;
  EXPECT_LT(seconds, kernel + 0.75 * halos);
  for (std::size_t i = nodes / cards; i < nodes; i += nodes / cards) EXPECT_EQ(x.get(i) + x.get(i - 1), 512U);
}

TEST_F(Simulation, AnAllGatherKeepsEveryLinkBusy) {
  const Vector<Number> x = indicesOnDevices();
  Vector<Number> y = indicesOnDevices();
  const double seconds = secondsFor([&] { addPrevious(count, in(x), {}, out(y)); });
  EXPECT_LE(reportAgainstLinks("all-gather", seconds), 1.5);
  expectSumsOfNeighbours(y);
}

TEST_F(Simulation, ACopyDistributionKeepsEveryLinkBusy) {
  Vector<Number> x = indicesOnDevices();
  Vector<Number> y = indicesOnDevices();
  x.setDistribution(copy());
  EXPECT_LE(secondsFor([&] { add(1, count, in(x), out(y)); }), 1.5 * linkSeconds);
  EXPECT_EQ(stats().bytesBetweenDevices, (cards - 1) * count * sizeof(Number));
}

TEST_F(Simulation, ABroadcastIsAScatterAndAnAllGather) {
  const Vector<Number> x = indicesOnDevices(single(3));
  Vector<Number> y = indicesOnDevices();
  const double seconds = secondsFor([&] { addPrevious(count, in(x), {}, out(y)); });
  EXPECT_LE(reportAgainstLinks("broadcast", seconds), 2.5);
  EXPECT_EQ(stats().bytesBetweenDevices, (cards - 1) * count * sizeof(Number));
  expectSumsOfNeighbours(y);
}

TEST_F(Simulation, ReplicasAreFilledAndMergedWithEveryLinkBusy) {
  const Vector<Number> x = indicesOnDevices();
  Vector<Number> sums = indicesOnDevices();
  const double seconds = secondsFor([&] { accumulateReversed(count, in(x), out(sums)); });
  // The merge starts once the host has fetched every card's failure word.
  double mergeStart = 0;
  for (const Operation& done : fake_cuda::takeOperations()) {
    if (done.kind == Operation::Kind::withHost) mergeStart = std::max(mergeStart, done.end);
  }
  EXPECT_LE(reportAgainstLinks("merge", fake_cuda::hostSeconds() - mergeStart), 1.5);
  EXPECT_LE(seconds, 4 * linkSeconds);
  EXPECT_TRUE(contents(sums) == Numbers(count, count - 1));
}

}  // namespace
}  // namespace skel::test
