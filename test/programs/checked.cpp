// --check turns four kinds of mistake into errors that name their lines, and lets right programs be.
// RUN: env SKELC_OPTIONS=--check %check-program %s %t
// clang-format off
#include "Inputs/expect.hpp"

#include <vector>

using Index = std::size_t;

std::string here(const char* what, int line = __builtin_LINE()) { return "checked.cpp:" + std::to_string(line) + ": " + what; }

int main() {
  const auto all = skel::indices(3000);
  skel::Vector<int> v = skel::map([](Index i) { return int(i); }, all);
  const skel::Matrix<float> m(40, 50, 1);
  const std::vector<int> host(3000);

  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return v[i + 1]; }, all); });
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return host[i + 1]; }, all); });
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index i) { return m(0, i % 51); }, all); });
  expectError(here("a window's offset"), [&] { skel::mapOverlap([](auto w) { return w(0, 2); }, 1, skel::wrap, m); });
  expectError(here("different values"), [&] { skel::forEach([&](Index i) { v[i % 2999] = int(i); }, all); });
  expectError(here("the operator is not associative"), [&] { skel::reduce(std::minus<>{}, all); });
  expectError(here("the operator is not associative"), [&] { skel::scan(std::minus<>{}, m); });
  const skel::Vector<int> none;
  expectError(here("a subscript is out of bounds"), [&] { skel::map([&](Index) { return none.back(); }, all); });

  skel::forEach([&](Index i) { for (Index k = 0; k <= i % 3; ++k) v[(2999 - i + k * host[0]) % 3000] = int(k); }, all);
  skel::forEach([&](Index i) { v[i / 2] = int(i / 2), v[1500 + i % 1500] = 0; }, all);
  expect(skel::mapReduce([&](Index i) { return 0.1F * float(v[i]); }, std::plus<>{}, all) > 112400);
}
