// What a call costs once it has been made before: allocations on the host, and calls of CUDA.
#include "../support/fake_cuda.hpp"
#include "fixture.hpp"
#include "support/range.hpp"

#include <cstdlib>

namespace {
thread_local std::size_t allocations = 0;
}  // namespace

// Replaced to count the calling thread's allocations, less the fake's own.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (!skel::test::fake_cuda::isInCall()) ++allocations;
  return std::malloc(bytes == 0 ? 1 : bytes);
}
void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (!skel::test::fake_cuda::isInCall()) ++allocations;
  const auto align = static_cast<std::size_t>(alignment);
  if (void* const memory = std::aligned_alloc(align, skel::detail::roundUp(bytes + 1, align))) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes, alignment);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

namespace skel::test {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t count = 1024;
constexpr Number one = 1;
constexpr const char* launch = "cudaLaunchKernelExC";

class SmallCalls : public MachineTest {
 protected:
  SmallCalls() { useDevices("gpu:0"); }

  /// Expects a repeat of `work` to allocate nothing, and returns what it asks of a GPU.
  static Names repeatOf(const std::function<void()>& work) {
    work();
    work();
    fake_cuda::takeCalls();
    const std::size_t before = allocations;
    work();
    EXPECT_EQ(allocations, before);
    Names calls = fake_cuda::takeCalls();
    std::erase(calls, "cudaGetDevice");
    return calls;
  }

  Vector<Number> x_ = Vector<Number>(count, 1);
};

TEST_F(SmallCalls, AMapOnlyLaunches) {
  EXPECT_EQ(repeatOf([&] { add(1, count, in(x_), out(x_)); }), Names{launch});
}

TEST_F(SmallCalls, AReductionOnlyLaunchesAndPolls) {
  EXPECT_EQ(repeatOf([&] { composeAll(count, in(x_)); }), (Names{launch, "cudaStreamQuery"}));
}

TEST_F(SmallCalls, ANewResultOnlyLaunches) {
  const auto work = [&] {
    Vector<Number> result = detail::uninitialized<Number>(count);
    add(1, count, in(x_), out(result));
    x_ = std::move(result);
  };
  EXPECT_EQ(repeatOf(work), Names{launch});
  EXPECT_EQ(x_.get(0), 4U);
}

TEST_F(SmallCalls, CapturedContainersOnlyLaunch) {
  static const Vector<Number>* table;
  const Vector<Number> captured(count, 5);
  table = &captured;
  detail::Program program = addCaptured;
  program.bindingCount = 1;
  program.bind = [](const void* const* /*functions*/, const void* /*uniform*/, detail::Binding* bindings) {
    bindings[0] = {in(*table), count};
  };
  EXPECT_EQ(repeatOf([&] { call(program, count, {in(x_), out(x_)}, &one); }), Names{launch});
}

TEST_F(SmallCalls, ACheckAddsOneCopyAndOneWait) {
  detail::Program program = addCaptured;
  program.traits.mayFail = true;
  EXPECT_EQ(repeatOf([&] { call(program, count, {in(x_), out(x_)}, &one); }),
            (Names{launch, "cudaMemcpyAsync", "cudaStreamSynchronize"}));
}

TEST_F(SmallCalls, AFillAddsOneOperation) {
  for (const Number value : {0, 7}) {
    const auto work = [&] {
      x_.fill(value);
      add(1, count, in(x_), out(x_));
    };
    EXPECT_EQ(repeatOf(work), (Names{value == 0 ? "cudaMemsetAsync" : "cudaMemcpyAsync", launch}));
    EXPECT_EQ(x_.get(count - 1), value + 1);
  }
}

TEST_F(SmallCalls, SeveralGpusAllocateNothingEither) {
  useDevices("gpu:0,gpu:1");
  EXPECT_EQ(std::ranges::count(repeatOf([&] { add(1, count, in(x_), out(x_)); }), launch), 2);
}

TEST_F(SmallCalls, TheCpuAllocatesNothingEither) {
  useDevices("cpu");
  detail::Program program = addCaptured;
  program.traits.mayFail = true;
  const auto work = [&] {
    call(program, count, {in(x_), out(x_)}, &one);
    composeAll(count, in(x_));
  };
  EXPECT_EQ(repeatOf(work), Names{});
}

TEST_F(SmallCalls, UploadsOfHostRangesNeverDrainTheGpu) {
  const Numbers numbers = sample(count);
  add(1, count, in(numbers.data()), out(x_));
  for (int round = 0; round < 300; ++round) {
    add(1, count, in(numbers.data()), out(x_));
    ASSERT_GT(fake_cuda::usage(0).queuedOperations, 2U) << round;
  }
}

}  // namespace
}  // namespace skel::test
