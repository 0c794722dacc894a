// Under a memory limit, containers are evicted and calls streamed, with the same bits as in memory.
// RUN: %skelc --build --target=cpu %s -o %t -- -O1
// RUN: env SKEL_DEVICES=sim:1 %t > %t.want
// RUN: env SKEL_DEVICES=sim:1 SKEL_MEMORY_LIMIT=100K %t limited | diff %t.want -
// RUN: env SKEL_DEVICES=sim:2,cpu SKEL_MEMORY_LIMIT=' 0.125 mb ' %t limited | diff %t.want -
#include "Inputs/expect.hpp"

#include <array>
#include <bit>
#include <functional>
#include <vector>

using Index = std::size_t;
using Floats = skel::Vector<float>;

namespace {

constexpr Index n = 300'007;
constexpr std::plus<> add;

template <class Container> void show(const Container& numbers) {
  Index digest = numbers.size();
  for (const auto number : numbers) digest = digest * 31 + std::bit_cast<unsigned>(number);
  std::printf("%zx\n", digest);
}

Floats numbers(Index count) {
  return skel::map([](Index i) { return 1.F / float(i % 977 + 1); }, skel::indices(count));
}

void lines() {
  Floats x = numbers(n);
  std::vector<float> host(n);
  skel::exclusiveScan(add, x, 3.F, skel::into(host));
  show(host);
  skel::scan(add, skel::slice(x, 0, n - 5), skel::into(skel::slice(x, 5, n - 5)));
  show(x);
  show(skel::filter([](float v) { return int(v) % 3 == 0; }, x));
  skel::mapOverlap([](auto w) { return w(-700) - w(9); }, 700, skel::wrap, x, skel::into(x));
  skel::forEach([&](Index i, float& v) { x[i] += v, v = -v; }, skel::indices(n), host);
  skel::zipWith(std::minus<>{}, x, host, skel::into(x));
  const float sum = skel::reduce(add, x, 0.5F);
  std::printf("%a\n", double{sum});
  show(x);

  skel::Vector<unsigned> bins(100);
  const std::array<unsigned, 2000> weights{1, 2, 3};
  skel::forEach([&](Index i, float v) { bins[i % 100] += weights[i % 2000] + unsigned(v > 0); },
                skel::indices(n), x);
  show(bins);
  expectError("out of range",
              [&] { skel::map([&](Index i) { return float(bins.at(i / 3000)); }, skel::indices(n)); });
}

void grids() {
  const skel::Matrix<float> m(1001, 299, numbers(1001UL * 299));
  show(skel::mapOverlap([](auto w) { return w(-1, 1) + w(2, 0); }, 2, skel::wrap, m));
  show(skel::reduceRows(add, m));
  show(skel::reduceCols(add, m));
  show(skel::allPairs(std::minus<>{}, add, m, skel::Matrix<float>(5, 299, 2)));
}

/// Each fits by itself, so nothing is streamed, and what is evicted comes back.
void evictions(bool isLimited) {
  std::vector<Floats> all;
  const Index downloaded = skel::stats().bytesToHost;
  for (Index k = 0; k < 60; ++k) all.push_back(numbers(5000 + k));
  expect((skel::stats().bytesToHost > downloaded) == isLimited);
  all[0].set(7, 1);
  all[1].resize(6000, 2);
  all[2] = all[3];
  for (const Floats& each : all) show(skel::scan(add, each));
}

void whatCannotBeSplit() {
  const Floats table = numbers(n);
  Floats out(n, 1);
  expectError("'table' needs 1200028 bytes at once; SKEL_MEMORY_LIMIT is", [&] {
    skel::map([&](Index i) { return table[i * i % n]; }, skel::indices(n), skel::into(out));
  });
  expect(out == Floats(n, 1) && table[977] == 1);
  // Each chunk of this one reads a chunk.
  skel::map([&](Index i) { return table[n - 1 - i]; }, skel::indices(n), skel::into(out));
  expect(out.get(n - 1 - 977) == 1 && out.get(0) == table[n - 1]);
}

}  // namespace

int main(int count, char** /*arguments*/) {
  lines();
  grids();
  evictions(count > 1);
  if (count > 1) whatCannotBeSplit();
}
