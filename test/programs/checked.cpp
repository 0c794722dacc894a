// --check turns six kinds of mistake into errors, and lets right programs be.
// RUN: env SKELC_OPTIONS=--check %check-program %s %t
// clang-format off
#include "Inputs/expect.hpp"

#include <vector>

using Index = std::size_t;

std::string here(const char* what, int line = __builtin_LINE()) { return "checked.cpp:" + std::to_string(line) + ": " + what; }

void stalePointers() {
  const std::string stale = "of a container was written through a pointer";
  skel::Vector<int> v(3000, 1);
  expectError("element 0 " + stale, [&] { for (int& x : v) x = skel::reduce(std::plus<>{}, v); });
  int& seventh = v[7];
  skel::forEach([](int& x) { ++x; }, v);
  seventh = -1;
  expectError("element 7 " + stale, [&] { return v.get(7); });
  int* const all = v.data();
  skel::map([&](Index i) { return v[i]; }, skel::indices(9));
  all[2999] = -1;
  expectError("element 2999 " + stale, [&] { return v[0]; });

  // What the library itself writes to host memory is no mistake.
  v.assign(3000, 0);
  v[0] = 1;
  for (int round = 0; round < 3; ++round) {
    skel::scan(std::plus<>{}, v, skel::into(v));
    v.set(1, v.get(1) + 1);
    expect(std::as_const(v)[0] == 1);
  }
  const std::span<int> again(v);
  skel::map([](int x) { return x > 0; }, v, skel::into(again));
  expect(skel::reduce(std::plus<>{}, v) == 3000);
}

int main() {
  stalePointers();
  const auto all = skel::indices(3000);
  skel::Vector<int> v = skel::map([](Index i) { return int(i); }, all);
  const skel::Matrix<float> m(40, 50, 1);
  const std::vector<int> host(3000);

  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return v[i + 1]; }, all); });
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return host[i + 1]; }, all); });
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return m(0, i % 51); }, all); });
  expectError(here("a window's offset"), [&] { skel::mapOverlap([](auto w) { return w(0, 2); }, 1, skel::wrap, m); });
  expectError(here("different values"), [&] { skel::forEach([&](Index i) { v[i % 2999] = int(i); }, all); });
  expectError("at element 7 of the captured variable 'v'", [&] { skel::forEach(skel::independent([&](Index i) { v[i] = v[i == 900 ? 7 : i] + 1; }), all); });
  expectError(here("the operator is not associative"), [&] { skel::reduce(std::minus<>{}, all); });
  expectError(here("the operator is not associative"), [&] { skel::scan(std::minus<>{}, m); });
  const skel::Vector<int> runs = skel::map([](Index i) { return int(i / 3); }, all);
  expectError(here("the operator is not associative"), [&] { return skel::scanByKey(std::minus<>{}, runs, runs); });
  expect(skel::scanByKey(std::minus<>{}, all, runs) == runs);
  const skel::Vector<int> none;
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index) { return none.back(); }, all); });

  skel::forEach([&](Index i) { for (Index k = 0; k <= i % 3; ++k) v[(2999 - i + k * host[0]) % 3000] = int(k); }, all);
  skel::forEach([&](Index i) { v[i / 2] = int(i / 2), v[1500 + i % 1500] = 0; }, all);
  expect(skel::mapReduce([&](Index i) { return 0.1F * float(v[i]); }, std::plus<>{}, all) > 112400);
}
