// Calls that wait, and totals that stay on the devices, over the fake CUDA runtime.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"

#include <skel/detail/contract/fusion.hpp>

#include <thread>

namespace skel::test {
namespace {

using namespace std::chrono_literals;

/// A chain begins with `addOne`, and its second call never comes.
class Waiting : public MachineTest {
 protected:
  Waiting() {
    program_.id = 1;
    useDevices("gpu:0,gpu:1");
    detail::addChains(chains_);
  }
  ~Waiting() override { detail::removeChains(chains_); }

  void addOne(const Vector<Number>& input, Vector<Number>& output) const {
    const Number one = 1;
    const void* const functions[] = {&one};
    const detail::Operand operands[] = {in(input), out(output)};
    detail::submit({.where = callSite,
                    .program = &program_,
                    .count = input.size(),
                    .operands = operands,
                    .functions = functions},
                   nullptr);
  }

  /// Unlike skel::stats, it runs nothing.
  static std::size_t passes() { return detail::Runtime::current().registry.passes(); }

 private:
  detail::Program program_ = addCaptured;
  static constexpr std::uint8_t slots[] = {0, 1};
  static constexpr detail::Stage stages[] = {{1, 0, 0, slots}, {2, 0, 0, slots}};
  const detail::FusedProgram chains_[1] = {{&program_, stages, {}}};
};

TEST_F(Waiting, AShortCallWaitsUntilItIsNeeded) {
  Vector<Number> x(100, 1);
  addOne(x, x);
  std::this_thread::sleep_for(20ms);
  EXPECT_EQ(passes(), 0U);
  EXPECT_EQ(x.get(99), 2U);
}

TEST_F(Waiting, ALongCallStartsByItself) {
  Vector<Number> x(std::size_t{1} << 20, 1);
  addOne(x, x);
  for (int tries = 0; passes() == 0 && tries < 10000; ++tries) std::this_thread::sleep_for(1ms);
  EXPECT_EQ(passes(), 1U);
  EXPECT_EQ(x.get(5), 2U);
}

TEST_F(Waiting, AResultThatNoOneCanSeeIsNeverMade) {
  {
    const Vector<Number> x(100, 1);
    Vector<Number> y(100);
    addOne(x, y);
  }
  wait();
  EXPECT_EQ(passes(), 0U);
}

TEST_F(Waiting, AnyNumberOfCallsHoldLittleMemory) {
  constexpr std::size_t count = 1 << 14;
  Vector<Number> x(count, 0);
  for (int round = 0; round < 300; ++round) {
    Vector<Number> next(count);
    addOne(x, next);
    x = std::move(next);
  }
  EXPECT_LT(fake_cuda::usage(0).bytes, 100 * count * sizeof(Number));
  EXPECT_EQ(x.get(7), 300U);
}

TEST_F(Waiting, ACallThatFailsRunsAtTheNextAccess) {
  Vector<Number> y(5000, 0);
  addOne(Vector<Number>(5000, 1), y);
  fake_cuda::failCall("cudaLaunchKernelExC", 1, cudaErrorInvalidValue);
  EXPECT_TRUE(errorOf([] { wait(); }).starts_with("app.cpp:7: "));
  Vector<Number> other(10, 1);
  add(1, 10, in(other), out(other));
  EXPECT_EQ(contents(y), Numbers(5000, 2));
}

TEST_F(Waiting, AFailureOnAnotherThreadReachesTheNextAccess) {
  Vector<Number> x(5000, 1);
  addOne(x, x);
  fake_cuda::failCall("cudaLaunchKernelExC", 2, cudaErrorInvalidValue);
  std::thread([] { wait(); }).join();
  EXPECT_FALSE(fake_cuda::failureIsPending());
  EXPECT_TRUE(errorOf([&] { return x.get(0); }).starts_with("app.cpp:7: "));
  EXPECT_EQ(errorOf([&] { return x.get(0); }), "");
}

TEST_F(Waiting, TheHostDoesNotWaitForAScalar) {
  const Numbers numbers = sample(50000);
  const Vector<Number> x(numbers);
  Vector<Number> total(1, 0);
  composeInto(x.size(), in(x), total);
  EXPECT_NE(fake_cuda::usage(0).queuedOperations, 0U);
  EXPECT_EQ(total.get(0), composed(numbers));
}

}  // namespace
}  // namespace skel::test
