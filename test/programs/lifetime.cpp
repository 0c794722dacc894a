// Calls at the edges of a process's life, and of its threads'. Each scenario gets a process of its own.
// usage: [LIFETIME_SCENARIO=NAME] lifetime
// RUN: %skelc --build --target=cpu %s -o %t -- -O0
// RUN: env SKEL_DEVICES=cpu SKEL_THREADS=3 %t
// RUN: env SKEL_DEVICES=sim:3 %t
#include "Inputs/expect.hpp"

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <functional>
#include <latch>
#include <string_view>
#include <thread>
#include <vector>

using Index = std::size_t;
using Longs = skel::Vector<long>;

namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

/// Enough for several devices.
constexpr long length = 1009;
/// A process that hangs is ended after this long.
constexpr unsigned patienceInSeconds = 120;
constexpr const char* scenarioVariable = "LIFETIME_SCENARIO";

bool isScenario(std::string_view name) {
  const char* const chosen = std::getenv(scenarioVariable);
  return chosen != nullptr && chosen == name;
}

/// 0, factor, 2 * factor, ...
Longs multiples(long factor, long count = length) {
  // The loop makes the cpu device share even a short call among its threads.
  const auto timesFactor = [factor](Index i) {
    long product = 0;
    for (Index bits = i; bits != 0; bits &= bits - 1) product += factor * long(bits & -bits);
    return product;
  };
  return skel::map(timesFactor, skel::indices(count));
}

long fusedSum(const Longs& values) {
  return skel::reduce(std::plus<>{}, skel::map([](long x) { return 2 * x; }, values)) / 2;
}

long sumOfMultiples(long factor, long count = length) { return factor * count * (count - 1) / 2; }

void expectMultiples(const Longs& values, long factor, int line = __builtin_LINE()) {
  expect(fusedSum(values) == sumOfMultiples(factor), "to sum the elements", line);
  expect(values.get(length - 1) == factor * (length - 1), "to get an element", line);
}

template <class Work> void onThreads(long count, const Work& work) {
  std::latch start(count);
  std::vector<std::thread> threads;
  for (long thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

template <class Work> bool succeedsInChild(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(patienceInSeconds);
    std::_Exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) std::fprintf(stderr, "a child ended by signal %d\n", WTERMSIG(status));
  return status == 0;
}

/// Uses what it was left, and makes calls of its own, as it is destroyed.
struct LastUser {
  Longs threes;

  ~LastUser() {
    if (threes.empty()) return;
    expectMultiples(threes, 3);
    expectMultiples(multiples(5), 5);
    expect(std::as_const(threes)[length / 2] == 3 * (length / 2));
  }
};

LastUser olderThanFirstCall;
const Longs madeBeforeMain = isScenario("statics") ? multiples(7) : Longs();
const long summedBeforeMain = madeBeforeMain.empty() ? 0 : fusedSum(madeBeforeMain);

void statics() {
  expect(summedBeforeMain == sumOfMultiples(7));
  expectMultiples(madeBeforeMain, 7);
  static LastUser youngerThanFirstCall;
  youngerThanFirstCall.threes = multiples(3);
  olderThanFirstCall.threes = multiples(3);
}

void firstCallDuringExit() {
  static const LastUser user = [] {
    Longs threes(length);
    for (long i = 0; i < length; ++i) threes[i] = 3 * i;
    return LastUser{std::move(threes)};
  }();
}

void threadLocals() {
  const auto leaveWork = [](long /*thread*/) {
    // Older than anything that the runtime keeps for this thread, so destroyed after it.
    thread_local LastUser user;
    user.threes = multiples(3);
    expectMultiples(user.threes, 3);
  };
  onThreads(4, leaveWork);
  leaveWork(0);
}

void raceOnFirstCall() {
  constexpr long threads = 64;
  const Longs ones(length, 1);
  Longs sums(threads, -1);
  onThreads(threads, [&](long thread) {
    if (thread % 8 == 0) expect(!skel::devices().empty());
    if (thread % 8 == 1) skel::wait();
    expect(fusedSum(ones) == length);
    if (thread % 8 == 2) expect(ones[thread] == 1);
    if (thread % 8 == 3) expect(Longs(ones).get(thread) == 1);
    sums.set(thread, fusedSum(multiples(thread)));
  });
  for (long thread = 0; thread < threads; ++thread) expect(sums.get(thread) == sumOfMultiples(thread));
}

void destroyWithWorkInFlight() {
  onThreads(3, [](long thread) {
    for (long round = 0; round < 20; ++round) {
      Longs result;
      {
        const Longs input = multiples(thread);
        const Longs captured(length, round);
        result = skel::map([&captured](long x) { return x * captured[x % length]; }, input);
      }
      // This takes the memory that was just freed.
      const Longs neverRead = multiples(-1);
      if (round % 2 == 0) expectMultiples(result, thread * round);
    }
  });
}

/// Threads that keep calling, on containers of their own and on a shared one.
class Callers {
 public:
  explicit Callers(const Longs& ones) {
    for (long thread = 0; thread < count; ++thread) {
      threads_.emplace_back([this, &ones, thread] {
        for (bool first = true; !stops_; first = false) {
          expectMultiples(multiples(thread), thread);
          expect(fusedSum(ones) == length);
          if (first) underWay_.count_down();
        }
      });
    }
    underWay_.wait();
  }
  ~Callers() {
    stops_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  static constexpr long count = 4;
  std::atomic<bool> stops_{false};
  std::latch underWay_{count};
  std::vector<std::thread> threads_;
};

void exitDuringCalls() {
  olderThanFirstCall.threes = multiples(3);
  const Longs ones(length, 1);
  const Callers callers(ones);
  onThreads(1, [](long /*thread*/) { std::exit(0); });
}

/// For a child, which must also be able to drop the container.
bool callsAreRefused(Longs& values) {
  const auto isRefused = [](const std::function<void()>& work) {
    try {
      work();
    } catch (const skel::Error& error) {
      return std::string_view(error.what()).find("forked") != std::string_view::npos;
    }
    return false;
  };
  const bool refused = isRefused([&] { fusedSum(values); }) && isRefused([] { multiples(1); });
  values.clear();
  return refused;
}

void forkBeforeAndAfterFirstCall() {
  expect(succeedsInChild([] { return fusedSum(multiples(2)) == sumOfMultiples(2); }));
  Longs twos = multiples(2);
  expect(succeedsInChild([&] { return callsAreRefused(twos); }));
  expectMultiples(twos, 2);
}

void forkWhileContainerIsLocked() {
  Longs ones(length, 1);
  expect(fusedSum(ones) == length);
  std::latch locked(1);
  std::latch forked(1);
  std::thread holder([&] {
    const std::lock_guard guard(skel::detail::storageOf(ones));
    locked.count_down();
    forked.wait();
  });
  locked.wait();
  expect(succeedsInChild([&] { return callsAreRefused(ones); }), "to refuse a call");
  expect(succeedsInChild([&] { return ones.get(5) == 1; }), "to read what needs no device");
  forked.count_down();
  holder.join();
  expect(fusedSum(ones) == length);
}

void forkDuringCalls() {
  Longs ones(length, 1);
  const Callers callers(ones);
  for (int round = 0; round < 20; ++round) expect(succeedsInChild([&] { return callsAreRefused(ones); }));
}

/// The child may come before that call or after it, but never in the middle.
void forkDuringFirstCall() {
  for (int round = 0; round < 5; ++round) {
    expect(succeedsInChild([] {
      Longs ones(length, 1);
      std::atomic<bool> starts{false};
      std::thread first([&] {
        starts = true;
        fusedSum(ones);
      });
      while (!starts) std::this_thread::yield();
      const bool ends = succeedsInChild([&] {
        try {
          return fusedSum(ones) == length;
        } catch (const skel::Error&) {
          return callsAreRefused(ones);
        }
      });
      first.join();
      return ends;
    }));
  }
}

void idleWorkers() {
  expectMultiples(multiples(2), 2);
  skel::wait();
  const std::clock_t before = std::clock();
  usleep(300'000);
  expect(std::clock() - before < CLOCKS_PER_SEC / 50, "to sleep");
}

void flatHostMemory() {
  const auto heapAfterCalls = [](long calls) {
    for (long call = 0; call < calls; ++call) {
      const long count = call % 1000 == 0 ? length : 1 + call % 4;
      const Longs values = multiples(call, count);
      if (call % 50 == 0) expect(fusedSum(values) == sumOfMultiples(call, count));
    }
    skel::wait();
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const Index warm = heapAfterCalls(10'000);
  expect(heapAfterCalls(1'000'000) < warm + 128 * 1024, "to leave the heap flat");
}

struct Scenario {
  const char* name;
  void (*play)();
  /// A sanitizer has a heap of its own, whose locks a child may inherit.
  bool suitsSanitizers = true;
};

constexpr Scenario scenarios[] = {
    {"statics", statics},
    {"firstCallDuringExit", firstCallDuringExit},
    {"threadLocals", threadLocals},
    {"raceOnFirstCall", raceOnFirstCall},
    {"destroyWithWorkInFlight", destroyWithWorkInFlight},
    {"exitDuringCalls", exitDuringCalls},
    {"forkBeforeAndAfterFirstCall", forkBeforeAndAfterFirstCall},
    {"forkWhileContainerIsLocked", forkWhileContainerIsLocked},
    {"forkDuringCalls", forkDuringCalls, false},
    {"forkDuringFirstCall", forkDuringFirstCall, false},
    {"idleWorkers", idleWorkers},
    {"flatHostMemory", flatHostMemory, false},
};

}  // namespace

int main(int /*argc*/, char** argv) {
  if (std::getenv(scenarioVariable) != nullptr) {
    for (const Scenario& scenario : scenarios) {
      if (isScenario(scenario.name)) return scenario.play(), 0;
    }
    expect(false, "to find the scenario");
    return 1;
  }
  for (const Scenario& scenario : scenarios) {
    if (sanitized && !scenario.suitsSanitizers) continue;
    const auto restart = [&] {
      setenv(scenarioVariable, scenario.name, 1);
      return execv("/proc/self/exe", argv) == 0;
    };
    expect(succeedsInChild(restart), scenario.name);
  }
}
