// The skeletons' contract: operand order, accumulator types, aliasing, shapes, transfers and equal bits.
// RUN: %check-program %s %t -ffp-contract=off
// RUN: %cxx -std=c++20 -I%include -Wall -Wextra -Werror -ffp-contract=off %s -o %t.plain
// RUN: %t.plain > %t.want && env SKEL_DEVICES=sim:5 %t | diff %t.want -
#include "Inputs/expect.hpp"

#include <skel/multiskel.hpp>

#include <array>
#include <bit>
#include <cassert>
#include <functional>
#include <numeric>
#include <vector>

using Index = std::size_t;

namespace {

/// The run of indices that a partial result covers. Joining any but neighbours, in order, spoils it.
struct Run {
  Run(long begin, long end) : begin(begin), end(end) {}
  bool operator==(const Run&) const = default;
  long begin;
  long end;
};
Run join(const Run& a, const Run& b) { return a.end == b.begin ? Run(a.begin, b.end) : Run(-7, -9); }

void order() {
  for (const long n : {1, 2, 33, 1024, 4097, 300007}) {
    const auto runs = skel::map([](Index i) { return Run(long(i), long(i) + 1); }, skel::indices(n));
    expect(skel::reduce(join, runs, Run(-1, 0)) == Run(-1, n));
    const auto inclusive = skel::scan(join, runs);
    const auto exclusive = skel::exclusiveScan(join, runs, Run(-1, 0));
    bool right = true;
    for (long i = 0; i < n; ++i) right = right && inclusive[i] == Run(0, i + 1) && exclusive[i] == Run(-1, i);
    expect(right);
  }
}

void accumulators() {
  const skel::Vector<std::uint8_t> bytes(1000, 200);
  static_assert(std::is_same_v<decltype(skel::reduce(std::plus<>{}, bytes)), int>);
  expect(skel::reduce(std::plus<>{}, bytes, 0.5) == 200000.5);
  expect(skel::reduce(std::logical_and<>{}, bytes, true));
  expect(skel::reduce(std::plus<>{}, skel::indices(100000), 0) == 4999950000);
  skel::Vector<std::uint8_t> wrapped(1000);
  skel::scan(std::plus<>{}, bytes, skel::into(wrapped));
  expect(wrapped.get(2) == std::uint8_t(600));
}

void aliasing() {
  std::vector<int> host(5000);
  std::iota(host.begin(), host.end(), 0);
  const std::span all(host);
  skel::map(std::negate<>{}, all.first(4999), skel::into(all.last(4999)));
  expect(host[1] == 0 && host[4999] == -4998);

  skel::Vector<long> v(5000, 1);
  skel::forEach([](long& x, int& y, Index i) { x += y + long(i), y = 3; }, v, host, skel::indices(5000));
  expect(v.get(4999) == 2 && host[17] == 3);
  skel::zipWith([](auto... x) { return (x + ...); }, v, v, v, v, v, v, v, host, skel::into(v));
  expect(v.get(4999) == 17);
}

void shapes() {
  skel::Vector<int> three{1, 2, 3};
  const std::array<int, 2> two{};
  const std::string place = "skeletons.cpp:" + std::to_string(__LINE__ + 1);
  const auto mismatched = [&] { skel::zipWith(std::plus<>{}, three, two); };
  expectError(place + ": the inputs differ in shape: 3 and 2", mismatched);
  expectError("the output has 3", [&] { skel::map(std::negate<>{}, two, skel::into(three)); });
  expectError("empty", [&] { skel::reduce(std::plus<>{}, skel::Vector<int>()); });
  expect(three == skel::Vector<int>{1, 2, 3} && skel::reduce(std::plus<>{}, skel::Vector<int>(), 4) == 4);
}

void transfers() {
  skel::Vector<int> v(std::vector<int>(100000, 1));
  const skel::Stats before = skel::stats();
  skel::forEach([](int x) { assert(x == 1); }, v);
  expect(std::as_const(v)[5] == 1);
  for (int k = 0; k < 5; ++k) skel::map([k](int x) { return x + k; }, v, skel::into(v));
  expect(skel::reduce(std::plus<>{}, v) == 1100000);
  expect(skel::stats().bytesToDevice - before.bytesToDevice <= 400000 &&
         skel::stats().bytesToHost == before.bytesToHost);
}

void paper() {
  using namespace multiskel;
  const std::array<int, 4> host{1, 2, 3, 4};
  std::array<int, 4> back{};
  int* const v = cuAlloc<int>(4);
  cuSetVector(4, host.data(), v);
  cuScan(std::plus<>{}, 3, v, v);
  cuGetVector(4, v, back.data());
  expect(back == std::array{1, 3, 6, 4});
  int sum = 0;
  expectError("n is 5", [&] { cuReduce(std::plus<>{}, 5, v, &sum); });
  cuFree(v);
  const int* const next = cuAlloc<int>(4);
  expectError("freed", [&] { cuGetVector(1, v, back.data()); });
  cuFinalize();
  expectError("freed", [&] { cuFree(next); });
}

void bits() {
  const auto terms =
      skel::map([](Index i) { return 1.F / float(i % 991 + 1) * 3 + 0.1F; }, skel::indices(1000003));
  std::uint64_t digest = 0;
  for (const float x : skel::scan(std::plus<>{}, terms))
    digest = digest * 31 + std::bit_cast<std::uint32_t>(x);
  std::printf("%a %lx\n", skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, terms, terms), digest);
}

}  // namespace

int main() {
  order();
  accumulators();
  aliasing();
  shapes();
  transfers();
  paper();
  bits();
}
