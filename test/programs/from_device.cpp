// Device memory that the user owns, as inputs and targets of every kind of call.
// RUN: %check-program %s %t
// RUN: env SKEL_DEVICES=sim:2 SKEL_MEMORY_LIMIT=200K %t
#include "Inputs/expect.hpp"

#include <numeric>

namespace {

using Index = std::size_t;
constexpr Index n = 5000;

/// `work` is given the numbers from zero on, in the memory of the last device. Returns what it leaves there.
template <class Work> skel::Vector<int> after(Work work) {
  skel::Vector<int> theirs = skel::map([](int i) { return i; }, skel::indices(n));
  const Index device = skel::devices().size() - 1;
  const std::span<int> memory = skel::onDevice(theirs, device);
  work([&](Index first = 0, Index count = n) {
    return skel::fromDevice(memory.subspan(first, count), device);
  });
  return theirs;
}

template <class F> bool holds(const skel::Vector<int>& numbers, F expected) {
  return std::ranges::equal(numbers, std::views::iota(0, int{n}), {}, {}, expected);
}

}  // namespace

int main() {
  expect(holds(after([](auto memory) {
                 const auto kept = memory();
                 const skel::Stats before = skel::stats();
                 skel::forEach([](int& x) { x *= 2; }, kept);
                 skel::map([](int x) { return x + 1; }, memory(), skel::into(memory()));
                 expect(skel::reduce(std::plus<>{}, kept) == int{n * n});
                 const skel::Stats now = skel::stats();
                 expect(now.bytesToDevice == before.bytesToDevice && now.bytesToHost == before.bytesToHost &&
                        now.bytesBetweenDevices == before.bytesBetweenDevices);
               }),
               [](int i) { return 2 * i + 1; }));

  expect(holds(after([](auto memory) {
                 skel::map([](int x) { return -x; }, memory(0, n - 4), skel::into(memory(4, n - 4)));
               }),
               [](int i) { return i < 4 ? i : 4 - i; }));
  expect(
      holds(after([](auto memory) { skel::scan(std::plus<>{}, memory(1, 99), skel::into(memory(1, 99))); }),
            [](int i) { return i < 100 ? i * (i + 1) / 2 : i; }));
  expect(holds(after([](auto memory) { skel::sort(std::greater<>{}, memory(), skel::into(memory())); }),
               [](int i) { return int{n} - 1 - i; }));
  const auto next = [](skel::Window<int> w) { return w(1); };
  expect(holds(
      after([&](auto memory) { skel::mapOverlap(next, 1, skel::wrap, memory(), skel::into(memory())); }),
      [](int i) { return (i + 1) % int{n}; }));
  expect(holds(
      after([&](auto memory) { skel::iterate(next, 1, skel::wrap, memory(), 21, skel::into(memory())); }),
      [](int i) { return (i + 21) % int{n}; }));

  // This function's reach is not known ahead, so it runs on the host.
  const std::vector<int> ranks(n, 1);
  expect(holds(after([p = ranks.data()](auto memory) {
                 skel::sort([p](int a, int b) { return p[a] * a > p[b] * b; }, memory(),
                            skel::into(memory()));
               }),
               [](int i) { return int{n} - 1 - i; }));

  after([](auto memory) {
    expect(skel::filter([](int x) { return x % 5 == 0; }, memory(3, 100)).size() == 20 &&
           skel::reduce(std::plus<>{}, memory(0, 0), 7) == 7);
    expectError("also uses it",
                [&] { skel::forEach([](int& x, int y) { x = y; }, memory(0, 99), memory(4, 99)); });
  });
  expectError("fromDevice was given device 9",
              [] { static_cast<void>(skel::fromDevice(std::span<int>(), 9)); });
}
