// What `run` promises, on every kind of device.
#include "fixture.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

namespace skel::test {
namespace {

using detail::uninitialized;

class Calls : public DevicesTest {};
INSTANTIATE_TEST_SUITE_P(On, Calls, testing::ValuesIn(deviceSettings()), nameOfSetting);

/// The last is long enough for the cpu device to use all its threads on light work.
constexpr std::size_t counts[] = {1, 17, 256, 257, 1000, 100003};
constexpr std::size_t some = 5003;

TEST_P(Calls, MapsContainersHostRangesAndIndices) {
  for (const std::size_t count : counts) {
    const Numbers numbers = sample(count);
    const Vector<Number> x(numbers);
    auto y = uninitialized<Number>(count);
    Numbers z(count);
    add(5, count, in(x), out(y));
    addIndices(count, out(y));
    addPairs(count, in(y), in(numbers.data()), out(z.data()));
    addIndices(count, out(z.data()));
    Numbers expected = numbers;
    for (std::size_t i = 0; i < count; ++i) expected[i] = 2 * (numbers[i] + i) + 5;
    ASSERT_TRUE(z == expected) << count;
  }
  EXPECT_EQ(stats().passes, 4 * std::size(counts));
}

TEST_P(Calls, ReducesInOrder) {
  for (const std::size_t count : counts) {
    const Numbers numbers = sample(count);
    const Vector<Number> x(numbers);
    EXPECT_EQ(composeAll(count, in(x)), composed(numbers)) << count;
    EXPECT_EQ(composeAll(count, in(numbers.data()), 77), compose(77, composed(numbers))) << count;
  }
}

TEST_P(Calls, ScansInOrderAndInPlace) {
  for (const std::size_t count : counts) {
    Numbers numbers = sample(count);
    Vector<Number> x(numbers);
    Numbers exclusive(count);
    composeExclusivePrefixes(count, in(x), 77, out(exclusive.data()));
    composePrefixes(count, in(x), out(x));
    ASSERT_TRUE(contents(x) == prefixesOf(numbers)) << count;
    numbers.insert(numbers.begin(), 77);
    numbers.pop_back();
    ASSERT_TRUE(exclusive == prefixesOf(numbers)) << count;
  }
}

TEST_P(Calls, ReadsEverythingBeforeWritingAnOverlappingOutput) {
  enum class As { container, hostRange };
  for (const auto& [from, to] : {std::pair<std::size_t, std::size_t>{0, 1}, {300, 0}, {2, 2}}) {
    for (const As input : {As::container, As::hostRange}) {
      for (const As output : {As::container, As::hostRange}) {
        Numbers expected = sample(some + 300);
        Vector<Number> x(expected);
        Number* const host = x.data();
        add(9, some, input == As::container ? in(x, from) : in(host + from),
            output == As::container ? out(x, to) : out(host + to));
        std::ranges::copy(plus({&expected[from], &expected[from] + some}, 9), &expected[to]);
        EXPECT_EQ(composeAll(x.size(), in(x)), composed(expected));
        ASSERT_TRUE(contents(x) == expected) << from << ' ' << to;
      }
    }
  }
}

TEST_P(Calls, ReportsAFailedCheckAndCarriesOn) {
  const Number addend = 3;
  auto y = uninitialized<Number>(some);
  for (const std::size_t bad : {std::size_t{0}, some - 1}) {
    Vector<Number> x(some, 1);
    x.set(bad, forbidden);
    EXPECT_EQ(errorOf([&] { call(addChecked, some, {in(x), out(y)}, &addend); }),
              "app.cpp:7: check.hpp:3: assertion failed");
    x.set(bad, 1);
    call(addChecked, some, {in(x), out(y)}, &addend);
    EXPECT_TRUE(contents(y) == Numbers(some, 4));
  }
}

TEST_P(Calls, RefusesMemoryThatCannotBeHad) {
  Vector<Number> huge(std::size_t{1} << 54, 1);
  const std::string message = errorOf([&] { composePrefixes(huge.size(), in(huge), out(huge)); });
  EXPECT_TRUE(message.starts_with("app.cpp:7: out of memory")) << message;
  EXPECT_EQ(huge.get(12345), 1U);
  EXPECT_EQ(composeAll(some, in(sample(some).data())), composed(sample(some)));
}

TEST_P(Calls, ComeFromSeveralThreadsAtOnce) {
  const Numbers numbers = sample(some);
  auto shared = uninitialized<Number>(some);
  add(0, some, in(numbers.data()), out(shared));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (Number addend = 0; addend < 4; ++addend) {
    threads.emplace_back([&, addend] {
      for (int round = 0; round < 5; ++round) {
        Vector<Number> own(some, addend);
        addPairs(some, in(own), in(shared), out(own));
        EXPECT_EQ(composeAll(some, in(own)), composed(plus(numbers, addend)));
        EXPECT_EQ(std::as_const(shared)[addend], numbers[addend]);
      }
    });
  }
}

TEST_P(Calls, ThrowInAForkedChild) {
  const Vector<Number> x(some, 1);
  const Number total = composeAll(some, in(x));
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = errorOf([&] { composeAll(some, in(x)); }).find("forked") != std::string::npos;
    _exit(refused && x[5] == 1 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(composeAll(some, in(x)), total);
}

using Settings = MachineTest;

TEST_F(Settings, NameTheDevices) {
  useDevices("sim:2,cpu");
  std::string names;
  for (const Device& device : devices()) names += device.name + ' ';
  EXPECT_EQ(names, "sim:0 sim:1 cpu ");
}

TEST_F(Settings, ThatAreBadThrowAtEachCallAndChangeNothing) {
  Vector<Number> x{1, 2, 3};
  useDevices("cpu", "many");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(errorOf([&] { add(1, 3, in(x), out(x)); }),
              "app.cpp:7: SKEL_THREADS=\"many\": allowed is a whole number from 1 to 4096");
  }
  useDevices("cpu");
  add(1, 3, in(x), out(x));
  EXPECT_EQ(contents(x), (Numbers{2, 3, 4}));
}

}  // namespace
}  // namespace skel::test
