// A failed check throws with its place and leaves the devices usable. An unmatched pointer runs on the host.
// RUN: %check-program %s %t
// RUN: env SKEL_DEVICES=sim:2 %t 2>&1 | FileCheck %s
#include "Inputs/expect.hpp"

#include <array>
#include <cassert>
#include <functional>
#include <optional>

using Index = std::size_t;

namespace {

int checked(Index i) {
  assert(i != 4321 && "forbidden");
  return int(i) + 1;
}

int descend(int depth) { return depth == 0 ? checked(4321) : descend(depth - 1) * 3 % 7 + 1; }

int allocates(Index i) { return int(std::to_string(i).size()); }

}  // namespace

int main(int count, char**) {
  const auto all = skel::indices(100000);
  const std::array<int, 3> three{1, 2, 3};
  for (int round = 0; round < 3; ++round) {
    expectError("failures.cpp:16: assertion failed: i != 4321 && \"forbidden\"",
                [&] { skel::map(checked, all); });
    expectError("out of range", [&] { skel::map([&](Index i) { return three.at(i / 30000); }, all); });
    expectError("empty optional", [&] {
      skel::map([](Index i) { return (i == 7 ? std::nullopt : std::optional(i)).value(); }, all);
    });
    expectError("assertion failed",
                [&] { skel::map([](Index i) { return i == 99 ? descend(int(i % 10)) : 0; }, all); });
    // The operator divides, so it must not be given what the failed element left behind.
    expectError("assertion failed",
                [&] { skel::mapReduce(checked, [](int a, int b) { return a / b * 0 + b; }, all); });
    expectError("assertion failed",
                [&] { skel::scan([](Index a, Index b) { return a + b + Index(0 * checked(b)); }, all); });
    expect(skel::mapReduce(checked, std::plus<>{}, skel::indices(100)) == 5050);
  }

  // CHECK: failures.cpp:[[@LINE+3]]: warning: the function pointer matches no function that can run on a
  // device CHECK-NOT: warning
  int (*const chosen)(Index) = count > 0 ? allocates : checked;
  for (int round = 0; round < 2; ++round) expect(skel::map(chosen, all)[12345] == 5);
  expectError("matches no function", [&] { skel::map([&](Index i) { return chosen(i); }, all); });

  // CHECK: element 77 of many: 38.5
  skel::forEach(
      [](Index i) {
        if (i == 77) std::printf("element %zu of %s: %.1f\n", i, "many", double(i) / 2);
      },
      all);
}
