// Every Body on every device, against the definition of the fixed tree.
#include "trial.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace skel::test {
namespace {

using detail::Access;
using detail::ScheduleKind;

struct DeviceKind {
  const char* name;
  std::unique_ptr<Device> (*open)();
  /// No operand or result is longer, which bounds a test's time.
  std::size_t mostBytes;
};

constexpr DeviceKind deviceKinds[] = {
    {"Host", hostDevice, std::size_t{1} << 18},
    {"Fibers", fiberDevice, std::size_t{1} << 18},
    {"Gpu", cudaDevice, std::size_t{1} << 23},
};

struct Subject {
  const DeviceKind* kind;
  const Case* tested;
};

void PrintTo(const Subject& subject, std::ostream* out) {
  *out << subject.kind->name << '_' << subject.tested->name;
}

template <class Predicate> auto subjectsWhere(Predicate wanted) {
  std::vector<Subject> subjects;
  for (const DeviceKind& kind : deviceKinds) {
    for (const Case& tested : cases()) {
      if (wanted(tested)) subjects.push_back({&kind, &tested});
    }
  }
  return testing::ValuesIn(subjects);
}

class Kernels : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    device_ = GetParam().kind->open();
    if (!device_) GTEST_SKIP() << "no GPU";
  }

  static const Case& tested() { return *GetParam().tested; }

  /// The longest call that the device has time for, up to `count`.
  static std::size_t atMost(std::size_t count) {
    std::size_t size = tested().accumulatorSize;
    for (const OperandShape& operand : tested().operands) size = std::max(size, operand.size);
    return std::min(count, GetParam().kind->mostBytes / std::max<std::size_t>(size, 2) + 5);
  }

  void check(const Trial& trial) const { test::check(*device_, tested(), trial); }
  [[nodiscard]] Device& device() const { return *device_; }

 private:
  std::unique_ptr<Device> device_;
};

TEST_P(Kernels, AwkwardLengths) {
  for (const std::size_t count :
       {1, 2, 3, 7, 31, 32, 33, 100, 255, 256, 257, 1000, 1024, 1025, 2047, 4100, 8192, 16385, 30001}) {
    if (count == atMost(count)) check({.count = count});
  }
  check({.count = atMost(1'100'003)});
}

TEST_P(Kernels, Chunks) {
  check({.count = atMost(67), .chunkShift = 0});
  check({.count = atMost(300), .chunkShift = 3});
  check({.count = atMost(256), .chunkShift = 8});
  check({.count = atMost(1500), .chunkShift = 8});
  check({.count = atMost(9000), .chunkShift = 11});
  check({.count = atMost(100'001), .chunkShift = 15});
  check({.count = atMost(600'001), .chunkShift = 18});
}

TEST_P(Kernels, MisalignedOperands) {
  for (std::size_t k = 0; k <= tested().operands.size(); ++k)
    check({.count = atMost(2100), .misaligned = 1U << k});
  check({.count = atMost(20'011), .chunkShift = 13, .misaligned = ~0U});
}

INSTANTIATE_TEST_SUITE_P(, Kernels, subjectsWhere([](const Case&) { return true; }),
                         testing::PrintToStringParamName());

using InPlaceKernels = Kernels;

TEST_P(InPlaceKernels, OutputIsAnInput) {
  check({.count = atMost(20'011), .inPlace = true});
  check({.count = atMost(5000), .chunkShift = 9, .misaligned = 1, .inPlace = true});
}

bool canWorkInPlace(const Case& tested) {
  const bool isMap = tested.schedule == ScheduleKind::map;
  return tested.schedule != ScheduleKind::reduce && tested.operands.front().access == Access::read &&
         tested.operands.front().size == (isMap ? tested.operands.back().size : tested.accumulatorSize);
}

INSTANTIATE_TEST_SUITE_P(, InPlaceKernels, subjectsWhere(canWorkInPlace), testing::PrintToStringParamName());

using IndexedMaps = Kernels;

TEST_P(IndexedMaps, IndicesCross32Bits) { check({.count = 3000, .first = (std::uint64_t{1} << 32) - 1001}); }

bool isIndexedMap(const Case& tested) {
  return tested.schedule == ScheduleKind::map &&
         std::ranges::count(tested.operands, Access::index, &OperandShape::access) != 0;
}

INSTANTIATE_TEST_SUITE_P(, IndexedMaps, subjectsWhere(isIndexedMap), testing::PrintToStringParamName());

using CudaKernels = Kernels;

TEST_P(CudaKernels, ScansLookBackOverThreeLevels) { check({.count = (1024 + 64 + 3) * 256 + 9}); }

TEST_P(CudaKernels, ScansIgnoreWhatOtherTypesLeftOnTheBoard) {
  for (const char* name : {"ScanLarge", "ScanHeavy", "ScanTagged", "ScanLarge", "ScanHeavy"}) {
    test::check(device(), caseNamed(name), {.count = 4500});
  }
}

INSTANTIATE_TEST_SUITE_P(, CudaKernels,
                         testing::Values(Subject{&deviceKinds[1], &caseNamed("ScanHeavy")},
                                         Subject{&deviceKinds[2], &caseNamed("ScanHeavy")}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace skel::test
