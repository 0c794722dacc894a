#pragma once

#include "api/runtime.hpp"
#include "programs.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <optional>

namespace skel::test {

/// A fresh Runtime that is the current one while it lives. It must outlive the containers that use it.
class ScopedMachine {
 public:
  ScopedMachine() : previous_(detail::Runtime::replaceCurrent(&runtime_)) {}
  ~ScopedMachine() { detail::Runtime::replaceCurrent(previous_); }

 private:
  detail::Runtime runtime_;
  detail::Runtime* previous_;
};

/// Gives a test its own Runtime, and fails it if it misuses or leaks anything of the fake CUDA runtime's.
class MachineTest : public testing::Test {
 protected:
  MachineTest();
  ~MachineTest() override;

  /// Takes effect at the first call.
  static void useDevices(const char* devices, const char* threads = "3");

 private:
  std::optional<ScopedMachine> machine_{std::in_place};
};

/// Runs on the devices that the parameter names.
class DevicesTest : public MachineTest, public testing::WithParamInterface<const char*> {
 protected:
  DevicesTest() { useDevices(GetParam()); }
};

/// Each kind of device alone, repeated and mixed.
std::vector<const char*> deviceSettings();
/// The same less those with the cpu device, which moves no data.
std::vector<const char*> settingsWithOwnMemory();
std::string nameOfSetting(const testing::TestParamInfo<const char*>& setting);

inline Numbers contents(const Vector<Number>& vector) { return {vector.begin(), vector.end()}; }
Numbers plus(Numbers numbers, Number addend);
Number composed(const Numbers& numbers);
Numbers prefixesOf(Numbers numbers);

/// The message of the skel::Error that `action` throws, or an empty string.
std::string errorOf(const std::function<void()>& action);

}  // namespace skel::test
