// The cpu device's own ways through a step: scans in relay, and streamed results.
#include "../kernels/definition.hpp"
#include "fixture.hpp"
#include "support/uncached_stores.hpp"

#include <skel/detail/patterns/scan/host_kernel.hpp>
#include <skel/detail/translated/host_kernels.hpp>

#include <array>

namespace skel::test {
namespace {

using namespace detail;

/// Any other order or grouping gives other bits.
constexpr Number mix(Number left, Number right) { return (left ^ left >> 7) * 0x9E3779B1 + right * 3; }

template <class How> struct Mixing {
  using Pattern = How;
  using Operands = TypeList<Read<Number>>;
  using Accumulator = Number;
  /// Heavy, so that short inputs get threads and many chunks.
  static constexpr Traits traits{
      .argBlockSize = 8, .argBlockAlign = 8, .hasInit = !How::isInclusive, .heavyElement = true};
  static void element(const Context& /*context*/, const Number* x, Number* term) {
    if (*x == forbidden) throw std::bad_alloc();
    *term = *x;
  }
  static void combine(const Context& /*context*/, const Number* left, const Number* right, Number* result) {
    *result = mix(*left, *right);
  }
};

template <class How> Numbers scanned(Numbers numbers, const Number* init = nullptr) {
  static constexpr std::array accesses{Access::read};
  Program program{.traits = Mixing<How>::traits,
                  .schedule = ScheduleKind::scan,
                  .accumulatorSize = sizeof(Number),
                  .accumulatorAlign = alignof(Number)};
  program.accesses = accesses;
  program.host = runOnHost<Mixing<How>>;
  call(program, numbers.size(), {in(numbers.data()), out(numbers.data())}, nullptr, init);
  return numbers;
}

using CpuDevice = MachineTest;

TEST_F(CpuDevice, ThreadsScanInTheFixedTree) {
  useDevices("cpu", "5");
  const Number init = 77;
  for (const std::size_t count : {16, 41, 1000, 4096, 50'001}) {
    const Numbers numbers = sample(count);
    EXPECT_TRUE(scanned<patterns::InclusiveScan>(numbers) == Definition<Number>(numbers, {}, mix).scan(true))
        << count;
    EXPECT_TRUE(scanned<patterns::ExclusiveScan>(numbers, &init) ==
                Definition<Number>(numbers, init, mix).scan(false))
        << count;
  }
}

TEST_F(CpuDevice, NoThreadOfAScanWaitsForOneThatThrew) {
  useDevices("cpu", "5");
  Numbers numbers = sample(5000);
  numbers[700] = forbidden;
  EXPECT_ANY_THROW(scanned<patterns::InclusiveScan>(numbers));
  numbers[700] = 1;
  EXPECT_TRUE(scanned<patterns::InclusiveScan>(numbers) == Definition<Number>(numbers, {}, mix).scan(true));
}

TEST_F(CpuDevice, StreamsResultsToTheirRangeAlone) {
  if (leastUncachedBytes() == SIZE_MAX) GTEST_SKIP() << "this processor cannot stream";
  useDevices("cpu");
  const std::size_t count = leastUncachedBytes() / sizeof(Number) + 12;
  const Numbers numbers = sample(count);
  Numbers results(count + 2);
  add(5, count, in(numbers.data()), out(results.data() + 1));
  EXPECT_EQ(results.front(), 0U);
  EXPECT_EQ(results.back(), 0U);
  EXPECT_TRUE(std::equal(numbers.begin(), numbers.end(), results.begin() + 1,
                         [](Number x, Number y) { return y == x + 5; }));
}

}  // namespace
}  // namespace skel::test
