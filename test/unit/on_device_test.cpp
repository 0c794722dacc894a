// Lending a container's memory on a device to other code.
#include "fixture.hpp"

#include <skel/on_device.hpp>

#include <algorithm>
#include <cstdlib>

namespace skel::test {
namespace {

constexpr std::size_t count = 1000;
constexpr std::size_t bytes = count * sizeof(Number);

using OnDevice = MachineTest;

TEST_F(OnDevice, GathersFromTheOtherDevicesAndKeepsWhatIsWritten) {
  for (const char* devices : {"sim:3", "cpu,sim:2", "sim:1,cpu"}) {
    useDevices(devices);
    const ScopedMachine machine;
    Vector<Number> x(sample(count));
    add(1, count, in(x), out(x));
    const std::span<Number> lent = onDevice(x, 1);
    EXPECT_TRUE(std::ranges::equal(lent, plus(sample(count), 1))) << devices;
    for (Number& number : lent) number += 2;
    add(4, count, in(x), out(x));
    EXPECT_TRUE(contents(x) == plus(sample(count), 7)) << devices;
  }
}

TEST_F(OnDevice, DropsTheOtherCopiesOnlyForWriting) {
  useDevices("sim:1");
  Matrix<Number> grid(10, count / 10, 3);
  grid(0, 1) = 4;
  const std::span<const Number> lent = onDevice(std::as_const(grid));
  EXPECT_EQ(lent[1], 4U);
  EXPECT_EQ(std::as_const(grid)(0, 1), 4U);
  EXPECT_EQ(stats().bytesToHost, 0U);
  onDevice(grid)[1] = 5;
  EXPECT_EQ(std::as_const(grid)(0, 1), 5U);
  EXPECT_EQ(stats().bytesToDevice, bytes);
}

TEST_F(OnDevice, EvictsOthersAndIsNotEvictedUntilItsNextUse) {
  setenv("SKEL_MEMORY_LIMIT", "12000", 1);
  useDevices("sim:1");
  Vector<Number> x(count, 1);
  Vector<Number> other(count, 1);
  add(1, count, in(other), out(other));
  const std::span<Number> lent = onDevice(x);
  add(1, count, in(other), out(other));
  EXPECT_NE(errorOf([&] { return onDevice(other); }).find("out of memory"), std::string::npos);
  std::ranges::fill(lent, 8);
  add(1, count, in(x), out(x));
  EXPECT_EQ(onDevice(other).back(), 3U);
  EXPECT_TRUE(contents(x) == Numbers(count, 9));
}

TEST_F(OnDevice, ItsCopiesAreInTheProfile) {
  setenv("SKEL_PROFILE", "1", 1);
  useDevices("sim:1");
  testing::internal::CaptureStderr();
  {
    const ScopedMachine machine;
    const Vector<Number> x(sample(count));
    EXPECT_TRUE(std::ranges::equal(onDevice(x), sample(count)));
  }
  const std::string profile = testing::internal::GetCapturedStderr();
  EXPECT_NE(profile.find("8.00 kB"), std::string::npos) << profile;
}

TEST_F(OnDevice, NamesADeviceThatIsNotThere) {
  useDevices("sim:2");
  Vector<Number> empty;
  EXPECT_TRUE(onDevice(empty, 1).empty());
  const std::string message = errorOf([&] { return onDevice(empty, 2); });
  EXPECT_NE(message.find("on_device_test.cpp:"), std::string::npos);
  EXPECT_TRUE(message.ends_with("onDevice was given device 2, but skel::devices() lists only 2")) << message;
}

}  // namespace
}  // namespace skel::test
