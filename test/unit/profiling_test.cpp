// SKEL_PROFILE and SKEL_TRACE. test/programs/profile.test has whole programs, exit and fork.
#include "fixture.hpp"

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#endif

#include <malloc.h>

namespace skel::test {
namespace {

using detail::Operand;

constexpr std::size_t count = 1000;

void addOnLine(unsigned line, Operand input, Operand output) {
  const Number addend = 1;
  const void* const functions = &addend;
  const Operand operands[] = {input, output};
  detail::run({.where = {"app.cpp", line},
               .program = &addCaptured,
               .count = count,
               .operands = operands,
               .functions = &functions});
}

class Profiling : public MachineTest {
 protected:
  Profiling() {
    useDevices("sim:2");
    setenv("SKEL_PROFILE", "1", 1);
  }

  /// With one blank between columns.
  static std::string report() {
    testing::internal::CaptureStderr();
    detail::Runtime::current().stopProfiling();
    std::string text = testing::internal::GetCapturedStderr();
    const auto extra = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
    text.erase(extra.begin(), extra.end());
    return text;
  }

  static void expectIn(const std::string& text, const char* part) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
  }

  Vector<Number> x_ = Vector<Number>(sample(count));
  Vector<Number> y_ = Vector<Number>(count, 0);
};

TEST_F(Profiling, IsOffAtZero) {
  setenv("SKEL_PROFILE", "0", 1);
  addOnLine(1, in(x_), out(x_));
  EXPECT_EQ(detail::Runtime::current().machine.profiler(), nullptr);
}

TEST_F(Profiling, BadSettingsThrowAtEachCall) {
  const auto error = [&] { return errorOf([&] { addOnLine(1, in(x_), out(x_)); }); };
  setenv("SKEL_PROFILE", "yes", 1);
  expectIn(error(), "app.cpp:1: SKEL_PROFILE=\"yes\": allowed is 1");
  unsetenv("SKEL_PROFILE");
  setenv("SKEL_TRACE", "/no/such/folder/trace.json", 1);
  expectIn(error(), "app.cpp:1: SKEL_TRACE=\"/no/such/folder/trace.json\": cannot write the file: No such");
  setenv("SKEL_TRACE", "/dev/full", 1);
  expectIn(error(), "No space left");
  EXPECT_EQ(contents(x_), sample(count));
}

TEST_F(Profiling, NamesBothLinesOfABounce) {
  for (int round = 0; round < 5; ++round) {
    addOnLine(1, in(x_), out(y_));
    addOnLine(2, in(y_), out(x_));
    ++x_[0];
  }
  const std::string text = report();
  expectIn(text,
           "app.cpp:1: warning: a container of 8.00 kB bounced between host and device 4 times\n app.cpp:2 "
           "writes it.");
  expectIn(text, " 40.0 kB - -\n");
  expectIn(text, " - 40.0 kB -\n");
}

TEST_F(Profiling, PointsOutAnInputThatIsSentAgainAndAHostRange) {
  Numbers host(count);
  for (int round = 0; round < 5; ++round) {
    addOnLine(1, in(x_), out(y_));
    static_cast<void>(x_[0]);
    addOnLine(2, in(host.data()), out(host.data()));
  }
  const std::string text = report();
  expectIn(text, "app.cpp:1: warning: a container of 8.00 kB was uploaded again 4 times");
  expectIn(text, "app.cpp:2: warning: a host range of 8.00 kB bounced between host and device 4 times");
}

TEST_F(Profiling, TheAdvisedWaysAndFreshContainersAreNoBounce) {
  for (int round = 0; round < 5; ++round) {
    addOnLine(1, in(x_), out(x_));
    x_.set(0, x_.get(1) + std::as_const(x_)[2]);
    Vector<Number> fresh(sample(count));
    addOnLine(2, in(fresh), out(fresh));
    ++fresh[0];
  }
  EXPECT_EQ(report().find("warning"), std::string::npos);
}

TEST_F(Profiling, NothingBouncesOnTheCpu) {
  useDevices("cpu");
  for (int round = 0; round < 5; ++round) {
    addOnLine(1, in(x_), out(x_));
    ++x_[0];
  }
  EXPECT_EQ(report().find("warning"), std::string::npos);
}

TEST_F(Profiling, MemoryDoesNotGrowWithTheCalls) {
  useDevices("sim:1");
  setenv("SKEL_TRACE", "/dev/null", 1);
  const auto heapAfter = [&](int calls) {
    for (int k = 0; k < calls; ++k) add(1, 1, in(x_), out(x_));
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const std::size_t early = heapAfter(3000);
  EXPECT_LE(heapAfter(20000), early + 4096);
  expectIn(report(), "app.cpp:7 23000 ");
}

#ifdef SKEL_TEST_FAKE_CUDA
TEST_F(Profiling, TakesTheBusiestGpusOwnTimeWithoutWaiting) {
  useDevices("gpu:1,gpu:2");
  for (int round = 0; round < 10; ++round) addOnLine(1, in(y_), out(y_));
  EXPECT_GE(fake_cuda::usage(1).queuedOperations, 10U);
  expectIn(report(), "app.cpp:1 10 20.0 ms 8.00 MB/s 0% - - - -\n");
}

TEST_F(Profiling, ReusesItsEvents) {
  useDevices("gpu:0");
  for (int round = 0; round < 3000; ++round) addOnLine(1, in(y_), out(y_));
  EXPECT_LT(fake_cuda::liveObjects(), 2 * detail::Stopwatch::capacity + 10);
  EXPECT_GT(fake_cuda::usage(0).queuedOperations, 1000U);
  expectIn(report(), "app.cpp:1 3000 6.00 s ");
}

TEST_F(Profiling, AFailedTimerLosesOnlyItsOwnTime) {
  useDevices("gpu:0");
  addOnLine(1, in(y_), out(y_));
  fake_cuda::failCall("cudaEventRecord", 2, cudaErrorUnknown);
  for (int round = 0; round < 2; ++round) addOnLine(1, in(y_), out(y_));
  expectIn(report(), "app.cpp:1 3 4.00 ms ");
}

TEST_F(Profiling, CountsCallsAfterTheDriverHasShutDown) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  useDevices("gpu:0");
  static Vector<Number>* survivor;
  const auto program = [&] {
    survivor = &y_;
    static_cast<void>(std::atexit([] { addOnLine(2, in(*survivor), out(*survivor)); }));
    addOnLine(1, in(y_), out(y_));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0),
              "app.cpp:1 +1 +2.00 ms.*app.cpp:2 +1 |app.cpp:2 +1 .*app.cpp:1 +1 +2.00 ms");
}
#endif

TEST(TraceFile, StringsAreValidJsonWhateverTheirBytes) {
  std::string json;
  detail::appendJsonString(json, "a\"b\\c\n\xC3\xA9 \xE9 \xC0\x80 \xED\xA0\x80 \xF0\x9F");
  EXPECT_EQ(json,
            "\"a\\\"b\\\\c\\u000a\xC3\xA9 \\ufffd \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd \\ufffd\\ufffd\"");
}

}  // namespace
}  // namespace skel::test
