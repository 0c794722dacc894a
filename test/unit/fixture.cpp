#include "fixture.hpp"

#ifdef SKEL_TEST_FAKE_CUDA
#include "../support/fake_cuda.hpp"
#endif

#include <cstdlib>
#include <numeric>

namespace skel::test {

MachineTest::MachineTest() {
  gpuDemands = {};
  unsetenv("SKEL_MEMORY_LIMIT");
  unsetenv("SKEL_PEER_COPIES");
  unsetenv("SKEL_PROFILE");
  unsetenv("SKEL_TRACE");
#ifdef SKEL_TEST_FAKE_CUDA
  fake_cuda::reset();
#endif
}

MachineTest::~MachineTest() {
  machine_.reset();
#ifdef SKEL_TEST_FAKE_CUDA
  EXPECT_EQ(fake_cuda::takeViolations(), std::vector<std::string>{});
  EXPECT_EQ(fake_cuda::liveObjects(), 0U);
#endif
}

void MachineTest::useDevices(const char* devices, const char* threads) {
  setenv("SKEL_DEVICES", devices, 1);
  setenv("SKEL_THREADS", threads, 1);
}

std::vector<const char*> settingsWithOwnMemory() {
  std::vector<const char*> settings{"sim:1", "sim:3"};
#ifdef SKEL_TEST_FAKE_CUDA
  settings.insert(settings.end(), {"gpu:1", "gpu:2,gpu:0,gpu:0,gpu:3"});
#endif
  return settings;
}

std::vector<const char*> deviceSettings() {
  std::vector<const char*> settings = settingsWithOwnMemory();
  settings.insert(settings.end(), {"cpu", "cpu,sim:2*3"});
#ifdef SKEL_TEST_FAKE_CUDA
  settings.insert(settings.end(), {"gpu:1*4,cpu,sim:1,gpu:2*2", "auto"});
#endif
  return settings;
}

std::string nameOfSetting(const testing::TestParamInfo<const char*>& setting) {
  std::string name = setting.param;
  std::erase(name, ':');
  std::ranges::replace(name, ',', '_');
  std::ranges::replace(name, '*', 'x');
  return name;
}

Numbers plus(Numbers numbers, Number addend) {
  for (Number& number : numbers) number += addend;
  return numbers;
}

Number composed(const Numbers& numbers) { return prefixesOf(numbers).back(); }

Numbers prefixesOf(Numbers numbers) {
  std::partial_sum(numbers.begin(), numbers.end(), numbers.begin(), compose);
  return numbers;
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace skel::test
