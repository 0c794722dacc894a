// Tasks run at once on their own devices, and their results and exceptions reach the caller.
// RUN: %check-program %s %t
// RUN: env SKEL_DEVICES='sim:1*5,sim:4,cpu*2' %t && env SKEL_DEVICES=auto %t
// RUN: %cxx -std=c++20 -I%include -Wall -Wextra -Werror %s -o %t.plain && %t.plain
#include "Inputs/expect.hpp"

#include <atomic>
#include <functional>
#include <latch>
#include <memory>
#include <thread>

namespace {

constexpr long count = 30'007;

void resultsKeepTheirTypes() {
  auto x = skel::map([](std::size_t i) { return static_cast<long>(i); }, skel::indices(count));
  int shared = 0;
  auto [sum, odd, nothing, reference, owner, last] = skel::farm(
      [&] { return skel::reduce(std::plus<>{}, x); },
      [&] { return skel::filter([](long v) { return v % 2 != 0; }, x); }, [] {},
      [&]() -> int& { return shared; }, [own = std::make_unique<int>(3)]() mutable { return std::move(own); },
      // Not const, so it drops the copies that the other tasks may be reading.
      [&] { return x[count - 1]; });
  static_assert(std::is_same_v<decltype(nothing), std::monostate>);
  expect(sum == count * (count - 1) / 2 && odd.size() == count / 2 && odd.get(2) == 5);
  expect(&reference == &shared && *owner == 3 && last == count - 1);
  expect(skel::farm() == std::tuple());
}

void tasksWriteToOneContainer() {
  skel::Vector<int> bins(10, 0);
  const auto tally = [&] {
    for (int round = 0; round < 10; ++round)
      skel::forEach([&](std::size_t i) { ++bins[i % 10]; }, skel::indices(1000));
  };
  skel::farm(tally, tally, [&] { skel::farm(tally, tally); });
  expect(bins == skel::Vector<int>(10, 4000));
}

void theFirstExceptionComesAfterAllHaveEnded() {
  std::atomic<bool> hasEnded{false};
  expectError("empty", [&] {
    skel::farm([] { return skel::reduce(std::plus<>{}, skel::Vector<int>()); }, [] { throw 1; },
               [&] {
                 std::this_thread::sleep_for(std::chrono::milliseconds(20));
                 hasEnded = true;
               });
  });
  expect(hasEnded);
}

#ifdef SKEL_TRANSLATED
void tasksMeetAndShareOutTheDevices() {
  const std::vector<skel::Device> all = skel::devices();
  std::latch meeting(2);
  const auto task = [&] {
    meeting.arrive_and_wait();
    return skel::devices();
  };
  const auto [first, second] = skel::farm(task, task);
  expect(first.front().name == all.front().name && skel::devices().size() == all.size());
  // With `auto`, tasks leave the cpu device out if there is a GPU.
  const char* const setting = std::getenv("SKEL_DEVICES");
  if (setting != nullptr && setting == std::string("auto")) return;
  expect(first.size() + second.size() == std::max<std::size_t>(all.size(), 2) &&
         second.back().name == all.back().name);
}
#endif

}  // namespace

int main() {
  for (int round = 0; round < 20; ++round) resultsKeepTheirTypes();
  tasksWriteToOneContainer();
  theFirstExceptionComesAfterAllHaveEnded();
#ifdef SKEL_TRANSLATED
  tasksMeetAndShareOutTheDevices();
#endif
}
