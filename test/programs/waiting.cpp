// Nothing but the count of passes shows that a call has waited, and Scalars stay on the devices.
// RUN: %check-program %s %t -ffp-contract=off
// RUN: env SKEL_DEVICES=sim:2 SKEL_MEMORY_LIMIT=60K %t
// RUN: env SKEL_DEVICES=cpu SKEL_PROFILE=1 %t fork 2>&1 | FileCheck %s
// CHECK-DAG: {{^}}fused: {{.*}}waiting.cpp:{{[0-9]+}} + {{.*}}waiting.cpp:{{[0-9]+}} ({{[0-9]+}} times)
// CHECK-DAG: not fused: {{.*}}, as other code has used one of its containers first
#include "Inputs/passes.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <complex>
#include <functional>
#include <thread>
#include <vector>

using Index = std::size_t;
using Longs = skel::Vector<long>;

namespace {

constexpr long n = 5000;
constexpr std::plus<> add;

Longs plus(long k, const Longs& x) {
  return skel::map([k](long v) { return v + k; }, x);
}
void twice(Longs& x) {
  skel::forEach([](long& v) { v *= 2; }, x);
}
long sum(const Longs& x) { return skel::reduce(add, x, 0L); }

/// With these chains, `plus` and `twice` wait wherever they are called.
void chains() {
  Longs x(n, 1);
  const Passes passes(2);
  expect(sum(plus(1, x)) == 2 * n);
  twice(x);
  expect(sum(x) == 2 * n);
}

/// Each comes between a call and the use of its result.
void (*const volatile edits[])(Longs&) = {[](Longs& x) { x[0] = 9; },
                                          [](Longs& x) { x.set(0, 9); },
                                          [](Longs& x) { x.fill(9); },
                                          [](Longs& x) { x.clear(); },
                                          [](Longs& x) { x.resize(3); },
                                          [](Longs& x) { x.resize(2 * n, 9); },
                                          [](Longs& x) { x.push_back(9); },
                                          [](Longs& x) { x.reserve(4 * n); },
                                          [](Longs& x) { x.assign(n, 9); },
                                          [](Longs& x) { x = {9, 9}; },
                                          [](Longs& x) { x = Longs(n, 9); },
                                          [](Longs& x) { Longs(7, 9).swap(x); },
                                          [](Longs& x) { x.setDistribution(skel::single()); },
                                          [](Longs& x) { skel::scan(add, x, skel::into(x)); },
                                          [](Longs& x) { std::thread([&] { twice(x); }).join(); },
                                          [](Longs& x) { skel::farm([&] { twice(x); }, [] {}); }};

void editsBetween() {
  for (const auto edit : edits) {
    Longs x(n);
    for (long& v : x) v = 1;
    const Longs y = plus(1, x);
    edit(x);
    expect(sum(y) == 2 * n);

    Longs waited(n, 1);
    Longs ran(n, 2);
    twice(waited);
    edit(waited);
    edit(ran);
    expect(waited == ran);
  }
}

void manyThreads() {
  constexpr int threads = 40;
  const Longs shared(n, 1);
  std::vector<Longs> results(threads);
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (int k = 0; k < threads; ++k) {
    workers.emplace_back([&, k] {
      for (int round = 0; round < 5; ++round) expect(sum(plus(k, shared)) == (k + 1) * n);
      results[k] = plus(k, shared);
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (int k = 0; k < threads; ++k) expect(results[k].get(5) == k + 1);

  std::vector<Longs> late(2);
  {
    const Longs gone(n, 3);
    std::thread([&] { late[0] = plus(1, gone); }).join();
    late[1] = plus(2, gone);
  }
  expect(sum(late[0]) == 4 * n && sum(late[1]) == 5 * n);
}

void impossibleSize() {
  const auto count = [](Index length) {
    return skel::map([](Index i) { return long(i); }, skel::indices(length));
  };
  expect(sum(count(n)) == n * (n - 1) / 2);
  Longs kept;
  expectError("out of memory", [&] { kept = count(Index{1} << 50); });
  expect(kept.empty());
}

void scalars() {
  using Total = skel::Scalar<double>;
  const auto x = skel::map([](Index i) { return 1 / double(i + 1); }, skel::indices(n));
  const double want = skel::reduce(add, x);
  Total total;
  Total greatest(-1);
  skel::Scalar<float> narrow;
  expect(total.get() == 0 && greatest.get() == -1);
  {
    const Passes passes(2);
    skel::reduce(add, x, skel::into(total));
    skel::reduce([](double a, double b) { return std::max(a, b); }, x, 0.5, skel::into(greatest));
    skel::mapReduce([&](double v) { return v / total.get(); }, add, x, skel::into(narrow));
  }
  expect(total.get() == want && greatest.get() == 1 && std::abs(narrow.get() - 1) < 1e-6);

  skel::zipWithReduce([&](double a, double b) { return (a - b) + total.get() / want; }, add, x, x,
                      skel::into(total));
  const Total copy = total;
  Total moved = std::move(total);
  // NOLINTNEXTLINE(bugprone-use-after-move): it can be given a value again.
  skel::reduce(add, skel::slice(x, 0, 0), 4, skel::into(total));
  swap(moved, greatest);
  expect(copy.get() == n && greatest.get() == n && moved.get() == 1 && total.get() == 4);
  expectError("empty", [&] { skel::reduce(add, skel::slice(x, 0, 0), skel::into(total)); });
  expect(total.get() == 4);

  skel::Scalar<std::complex<double>> wide;
  skel::mapReduce([](double v) { return std::complex(v, 1.0); }, add, x, skel::into(wide));
  expect(skel::reduce(add, x) == want && wide.get() == std::complex(want, double{n}));
}

void forkWhileWaiting() {
  const Longs y = plus(1, Longs(n, 1));
  const pid_t child = fork();
  if (child == 0) _exit(y[3] == 2 ? 0 : 1);
  int status = 1;
  expect(waitpid(child, &status, 0) == child && status == 0);
}

/// Its calls still wait when main returns, or are made afterwards.
struct CheckedAtExit {
  CheckedAtExit() = default;
  CheckedAtExit(const CheckedAtExit&) = delete;
  CheckedAtExit& operator=(const CheckedAtExit&) = delete;
  ~CheckedAtExit() {
    twice(values);
    expect(values.get(1) == 4);
  }
  Longs values;
} atExit;

}  // namespace

int main(int argc, char** /*argv*/) {
  chains();
  editsBetween();
  manyThreads();
  impossibleSize();
  scalars();
  if (argc > 1) forkWhileWaiting();
  atExit.values = plus(1, Longs(n, 1));
}
