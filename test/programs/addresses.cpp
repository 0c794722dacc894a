// Pointers into rows, members and inputs mean on a device what they mean on the host.
// RUN: %check-program %s %t 2> %t.warnings
// RUN: FileCheck %s < %t.warnings
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <ranges>
#include <vector>

using Index = std::size_t;

namespace {

constexpr Index n = 2000;

skel::Matrix<int> counting(Index rows, Index cols) {
  return skel::map([=](skel::Index2 p) { return int(p.row * cols + p.col); }, skel::indices(rows, cols));
}

void rowsThatAreLeft() {
  const auto m = counting(701, 8);
  expectSame([&](Index i) { return (&m.row(i).front())[8]; });
  expectSame([&](Index i) { return std::data(m.row(i))[m.cols()]; });
  expectSame([&](Index i) { return *std::next(m.row(i).begin(), 15); });
  expectSame([&](Index i) { return std::span(m.row(i).begin(), 16)[9]; });
  expectSame([&](Index i) { return std::accumulate(m.row(i).begin(), m.row(i + 1).end(), 0); });
  expectSame([&, ones = std::vector(16, 1)](Index i) {
    return std::inner_product(ones.begin(), ones.end(), m.row(i).begin(), 0);
  });
  const auto triples = skel::map([](Index i) { return std::array{int(i), 1, 2}; }, skel::indices(701));
  expectSame([&](Index i) { return triples[i].data()[3 + i % 3]; });
  const auto next =
      skel::allPairs([](auto a, auto) { return a[0] < 5600 ? a.data()[8] : 0; }, m, counting(1, 1));
  expect(next.get(699, 0) == 5600 && skel::reduce(std::plus<>{}, next) == 8 * 700 * 701 / 2);
}

void rowsThatAreKept() {
  auto m = counting(n, 4);
  Index width = 4;
  const auto prefixSums = [&](Index i) {
    const auto row = m.row(i);
    for (auto p = row.begin() + 1; p != row.begin() + width; ++p) *p += p[-1];
    for (Index k = 0; k < m.cols(); ++k) row.data()[k] += 1;
  };
  skel::forEach(prefixSums, skel::indices(n));
  expect(m.get(n - 1, 3) == 4 * 7996 + 6 + 1);
  width = 5;
  expectError("this leaves the function's own row", [&] { skel::forEach(prefixSums, skel::indices(n - 1)); });
}

struct Point {
  float x, y, z;
  float& operator[](Index axis) { return (&x)[axis]; }
};

void membersOfOwnElements() {
  skel::Vector<Point> points(n, {1, 2, 3});
  skel::Vector<std::array<int, 20>> lists(n);
  skel::forEach(
      [&](Index i) {
        points[i][i % 3] *= 2;
        int count = 0;
        for (int& x : lists[i] | std::views::reverse) x += ++count;
      },
      skel::indices(n));
  expect(points.get(n - 1).y == 4 && lists.get(n - 1)[0] == 20);
}

int twice(int x) { return 2 * x; }
int negated(int x) { return -x; }

struct Levels {
  skel::Vector<int> coarse[2]{{1}, {2}};
  skel::Vector<int> fine{3};
  std::vector<int> lists[2]{{4}, {5, 6}};
  std::vector<int> list{7, 8, 9};
  int (*steps[1])(int){twice};
  int (*last)(int) = negated;
  skel::Vector<int> out = skel::Vector<int>(n);
};

void membersBesideArrays() {
  Levels s;
  skel::forEach([](int& x) { x = 30; }, s.fine);
  expectSame([&](Index i) { return (i % 3 < 2 ? s.coarse[i % 3] : s.fine)[0]; });
  expectSame([&](Index i) { return (i % 2 == 0 ? s.steps[i % 2] : s.last)(int(i)); });
  expectSame([&](Index i) {
    const auto& list = i % 3 < 2 ? s.lists[i % 3] : s.list;
    return std::accumulate(list.begin(), list.end(), 0);
  });
  // The subscript cannot reach the container that is written.
  skel::forEach([&](Index i) { s.fine[0] += s.coarse[i / 1000][0]; }, skel::indices(n));
  expect(s.fine.get(0) == 3030);
}

void containersThatAreNotRead() {
  const skel::Vector<int> filled(10, 3);
  const skel::Vector<int> none;
  const auto made = counting(3, 3);
  std::vector<int> spare(10);
  spare.reserve(50);
  const std::span empty(spare.data(), 0);
  const auto answers = skel::map(
      [&](Index i) {
        return std::array<Index, 5>{filled.data() != nullptr, none.data() != nullptr, made.data() != nullptr,
                                    spare.capacity() + spare[i % 10],
                                    empty.data() != nullptr && (empty.empty() || empty[0] != 0)};
      },
      skel::indices(n));
  expect(answers.get(n - 1) == std::array<Index, 5>{1, 0, 1, 50, 1});
}

void bytesOfCaptures() {
  const std::array<int, 1> one{7};
  const std::array<unsigned, 2> words{0x04030201, 0x08070605};
  const unsigned& word = words[0];
  Index count = 4;
  expectSame([&](Index i) { return one[i / 700]; });
  expectSame([&](Index i) { return reinterpret_cast<std::uintptr_t>(&words[i % 2]) % alignof(unsigned); });
  const Point point{1, 2, 3};
  expectSame([&](Index i) { return (&point.x)[i % 3]; });
  const auto byte = [&](Index i) { return reinterpret_cast<const char*>(&word)[i % count]; };
  expectSame(byte);
  count = 8;
  expectError("this reads beyond one object", [&] { skel::map(byte, skel::indices(n)); });
}

std::array<int, n> global;

struct Filter {
  std::array<int, n> samples{};
  int taps[3]{1, 2, 3};
};

void inputsThatAreCaptured() {
  // CHECK: addresses.cpp:[[@LINE+1]]: warning: forEach changes an object that its function also reads
  skel::forEach([](Index i, int& x) { x = i == 0 ? 1 : global[i - 1] + 1; }, skel::indices(n), global);
  expect(global.back() == int(n));
  std::vector<int> v(n, 4);
  const int& pivot = v[5];
  // CHECK-NEXT: addresses.cpp:[[@LINE+1]]: warning:
  skel::forEach([&](int& x) { x = &x == &pivot ? 1 : x - pivot; }, v);
  expect(v[4] == 0 && v[5] == 1 && v[6] == 3);
  // CHECK-NEXT: addresses.cpp:[[@LINE+1]]: warning:
  skel::forEach([&](int& x) { x += &x == &pivot; }, v);
  expect(v[4] == 0 && v[5] == 2);
  // A neighbour of the input is no reason to leave the devices.
  Filter filter;
  const auto before = skel::stats().passes;
  skel::forEach([&](Index i, int& x) { x = filter.taps[i % 3]; }, skel::indices(n), filter.samples);
  expect(filter.samples.back() == 2 && skel::stats().passes == before + 1);
}

/// A device has only the parts that are touched, so some address beyond them is that of another object.
void addressesThatAreOnlyCompared() {
  static std::array<int, 1 << 18> far{3};
  skel::Vector<int> matches(far.size());
  skel::forEach([&](Index i, int& x) { x += &x == &far[i] ? 100 : far[0]; }, skel::indices(far.size()),
                matches);
  expect(std::ranges::count(matches, 3) == std::ssize(far));
  const auto chooses = [&](Index i, int& x) {
    const int* chosen = &x;
    for (Index k = 0; k < i % 3; ++k) chosen = chosen == &far[i] ? &x : &far[i];
    x = chosen != &far[i] ? 1 : 2;
  };
  skel::forEach(chooses, skel::indices(far.size()), matches);
  expect(std::ranges::count(matches, 2) == std::ssize(far) / 3);
}

}  // namespace

int main() {
  rowsThatAreLeft();
  rowsThatAreKept();
  membersOfOwnElements();
  membersBesideArrays();
  containersThatAreNotRead();
  bytesOfCaptures();
  inputsThatAreCaptured();
  addressesThatAreOnlyCompared();
}
