// Containers between calls: their values, and what moves.
#include "fixture.hpp"

#include <random>
#include <thread>

namespace skel::test {
namespace {

using detail::storageOf;
using detail::uninitialized;

constexpr std::size_t count = 20011;
constexpr std::size_t bytes = count * sizeof(Number);

/// `sample(count)`, held by the devices alone.
Vector<Number> onDevices() {
  auto vector = uninitialized<Number>(count);
  add(0, count, in(sample(count).data()), out(vector));
  return vector;
}

class Containers : public DevicesTest {};
INSTANTIATE_TEST_SUITE_P(On, Containers, testing::ValuesIn(deviceSettings()), nameOfSetting);

TEST_P(Containers, FollowStdVectorThroughRandomUse) {
  std::mt19937_64 random(1);
  std::array<Vector<Number>, 2> vectors;
  std::array<Numbers, 2> models;
  for (int step = 0; step < 1500; ++step) {
    const std::size_t which = random() % 2;
    Vector<Number>& vector = vectors[which];
    Numbers& model = models[which];
    const Number value = random() | Number{1} << 32;
    const std::size_t size = 1 + random() % 3000;
    const std::size_t index = model.empty() ? 0 : random() % model.size();
    const std::size_t length = model.empty() ? 0 : 1 + random() % (model.size() - index);
    const Numbers part(model.data() + index, model.data() + index + length);
    switch (model.empty() ? 0 : random() % 14) {
      case 0: vector.resize(size, value), model.resize(size, value); break;
      case 1: vector.assign(size, value), model.assign(size, value); break;
      case 2: vector.fill(value), std::ranges::fill(model, value); break;
      case 3: vector.set(index, value), model[index] = value; break;
      case 4: vector[index] = model[index] = value; break;
      case 5: vector.push_back(value), model.push_back(value); break;
      case 6: vectors[1 - which] = vector, models[1 - which] = model; break;
      case 7: vectors[0].swap(vectors[1]), models[0].swap(models[1]); break;
      case 8: vector.reserve(2 * size); break;
      case 9: ASSERT_EQ(vector.get(index), model[index]) << step; break;
      case 10: ASSERT_TRUE(contents(vector) == model) << step; break;
      case 11: ASSERT_EQ(composeAll(length, in(vector, index)), composed(part)) << step; break;
      default: {
        const std::size_t to = random() % (model.size() - length + 1);
        composePrefixes(length, in(vector, index), out(vector, to));
        std::ranges::copy(prefixesOf(part), &model[to]);
      }
    }
  }
  EXPECT_TRUE(contents(vectors[0]) == models[0]);
}

TEST_P(Containers, KeepPointersGoodThroughFillAndSet) {
  Vector<Number> x = onDevices();
  const Number* const reading = std::as_const(x).data();
  x.set(count - 1, 4);
  EXPECT_EQ(reading[count - 1], 4U);
  x.fill(5);
  x.set(1, 6);
  EXPECT_EQ(reading[count - 1], 5U);
  EXPECT_EQ(reading[1], 6U);
  EXPECT_EQ(composeAll(count, in(x)), composed({reading, reading + count}));

  Number* const writing = x.data();
  x.fill(7);
  writing[2] = 8;
  Numbers copy(count);
  add(0, count, in(x), out(copy.data()));
  EXPECT_EQ(copy[1], 7U);
  EXPECT_EQ(copy[2], 8U);
}

TEST_P(Containers, TakeManyScatteredSets) {
  Vector<Number> x(count, 1);
  Numbers expected(count, 1);
  for (std::size_t i = 0; i < count; i += 23) x.set(i, i), expected[i] = i;
  add(2, count, in(x), out(x));
  EXPECT_TRUE(contents(x) == plus(expected, 2));
}

TEST_P(Containers, LetThreadsWriteDistinctElementsFromTheFirstAccess) {
  Vector<Number> x = onDevices();
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (std::size_t first = 0; first < 4; ++first) {
      threads.emplace_back([&x, first] {
        for (std::size_t i = first; i < count; i += 4) {
          if (first % 2 == 0) x.set(i, x.get(i) + 1);
          if (first % 2 == 1) ++x[i];
        }
      });
    }
  }
  EXPECT_EQ(composeAll(count, in(x)), composed(plus(sample(count), 1)));
}

template <std::size_t Size, std::size_t Align> void expectAlignedAllocations() {
  using Element = detail::Bytes<Size, Align>;
  static std::atomic<std::size_t> steps;
  static constexpr std::size_t first = 5;
  detail::Program program;
  program.host = [](const detail::Step& step) {
    const std::uintptr_t origin =
        reinterpret_cast<std::uintptr_t>(step.operands[0]) - (first + step.first) * Size;
    EXPECT_EQ(origin % std::max<std::size_t>(16, Align), 0U) << Size;
    ++steps;
  };
  call(program, 1000, {in(Vector<Element>(first + 1000), first)});
  EXPECT_EQ(steps.exchange(0), 3U);
}

using Allocations = MachineTest;

TEST_F(Allocations, AlignEverySixteenthElement) {
  useDevices("sim:2,cpu");
  expectAlignedAllocations<1, 1>();
  expectAlignedAllocations<12, 4>();
  expectAlignedAllocations<1024, 1024>();
}

class Traffic : public DevicesTest {
 protected:
  /// Bytes to the devices, to the host and between devices since the last look.
  using Moved = std::array<std::size_t, 3>;
  Moved moved() {
    const Stats before = std::exchange(seen_, stats());
    return {seen_.bytesToDevice - before.bytesToDevice, seen_.bytesToHost - before.bytesToHost,
            seen_.bytesBetweenDevices - before.bytesBetweenDevices};
  }

 private:
  Stats seen_;
};
INSTANTIATE_TEST_SUITE_P(On, Traffic, testing::ValuesIn(settingsWithOwnMemory()), nameOfSetting);

TEST_P(Traffic, OfAChainIsOneUploadAndOneDownload) {
  const Vector<Number> x(sample(count));
  auto y = uninitialized<Number>(count);
  addPairs(count, in(x), in(x), out(y));
  composePrefixes(count, in(y), out(y));
  const Vector<Number> copy = y;
  composeAll(count, in(copy));
  composeAll(count, in(x));
  EXPECT_EQ(moved(), (Moved{bytes, 0, 0}));
  EXPECT_EQ(storageOf(y).data_, nullptr);
  EXPECT_EQ(storageOf(copy).data_, nullptr);

  const Numbers onHost = contents(copy);
  EXPECT_EQ(composeAll(count, in(copy)), composed(onHost));
  EXPECT_EQ(moved(), (Moved{0, bytes, 0}));
}

TEST_P(Traffic, OfFillsCopiesAndResizesIsNothing) {
  Vector<Number> x(count, 0x0102030405060708);
  addIndices(count, out(x));
  x.resize(count / 2);
  x.resize(count, 3);
  Vector<Number> y = x;
  x.fill(0);
  addPairs(count, in(x), in(y), out(y));
  EXPECT_EQ(moved(), (Moved{0, 0, 0}));
  EXPECT_EQ(storageOf(x).data_, nullptr);
  EXPECT_EQ(storageOf(y).data_, nullptr);
  EXPECT_EQ(y.get(count / 2 - 1), 0x0102030405060708 + count / 2 - 1);
  EXPECT_EQ(y.get(count / 2), 3U);
}

TEST_P(Traffic, OfGetAndSetIsOneElement) {
  Vector<Number> x(count, 1);
  x.set(7, 2);
  addIndices(count, out(x));
  EXPECT_EQ(moved(), (Moved{sizeof(Number), 0, 0}));
  x.set(count - 1, 5);
  addIndices(count, out(x));
  EXPECT_EQ(x.get(count - 1), count + 4);
  EXPECT_EQ(moved(), (Moved{sizeof(Number), sizeof(Number), 0}));
}

TEST_P(Traffic, OfAShiftedReadIsOnlyWhatIsMissing) {
  Vector<Number> x(count + 1, 1);
  addIndices(count, out(x));
  composeAll(count, in(x, 1));
  EXPECT_EQ(moved(), (Moved{0, 0, (devices().size() - 1) * sizeof(Number)}));
}

}  // namespace
}  // namespace skel::test
