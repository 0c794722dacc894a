// What is left after the user's cudaDeviceReset. The fixture fails a test that uses a destroyed handle.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"

#include <cstdlib>

namespace skel::test {
namespace {

/// Large enough for the staging threads' buffers.
constexpr std::size_t count = 40'000;

/// The parameter says whether the user's own CUDA code then starts a new context.
class DeviceReset : public MachineTest, public testing::WithParamInterface<bool> {
 protected:
  DeviceReset() { useDevices("gpu:0,gpu:0,gpu:1"); }

  /// Gives the devices idle and used memory, scratch, pinned buffers and queued work.
  void useThenReset() {
    gpuDemands.scratchBytes = 100;
    composeAll(count, in(Vector<Number>(sample(count))));
    add(1, count, in(uploaded_), out(computed_));
    cudaDeviceReset();
    if (GetParam()) cudaSetDevice(0);
  }

  const Vector<Number> uploaded_{sample(count)};
  Vector<Number> computed_ = Vector<Number>(count, 0);
};
INSTANTIATE_TEST_SUITE_P(NewContext, DeviceReset, testing::Bool());

TEST_P(DeviceReset, LeavesNothingToFreeTwice) {
  useThenReset();
  computed_ = {};
  detail::Runtime::current().machine.device(0).trimMemory();
  EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>{});
}

TEST_P(DeviceReset, MakesLaterUsesThrow) {
  useThenReset();
  for (const std::string& message : {errorOf([&] { contents(computed_); }), errorOf(wait),
                                     errorOf([&] { composeAll(count, in(uploaded_)); })}) {
    EXPECT_NE(message.find("gpu:0 is lost"), std::string::npos) << message;
    EXPECT_NE(message.find("cudaDeviceReset"), std::string::npos) << message;
  }
  EXPECT_TRUE(contents(uploaded_) == sample(count));
}

TEST_P(DeviceReset, LetsTheProgramExitWithItsProfile) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("SKEL_PROFILE", "1", 1);
  static const Vector<Number>* kept;
  static const Vector<Number>* lost;
  const auto lastWord = [] {
    const bool isRight =
        composeAll(count, in(*kept)) == composed(sample(count)) && !errorOf([] { contents(*lost); }).empty();
    detail::Runtime::current().stopProfiling();
    std::_Exit(isRight && fake_cuda::takeViolations().empty() ? 42 : 1);
  };
  const auto program = [&] {
    kept = &uploaded_;
    lost = &computed_;
    static_cast<void>(std::atexit(lastWord));
    useThenReset();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(42), "skel profile on gpu:0");
}

}  // namespace
}  // namespace skel::test
