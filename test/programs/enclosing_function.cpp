// A function sees the statics, constants and types of the function around it as the host does, in main too.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>
#include <functional>

using Index = std::size_t;

struct Pair {
  int first, second;
};

int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }

inline auto neverCalled() {
  static const int table[] = {5, 6};
  return [](Index i) { return table[i % 2]; };
}

// Clang leaves this body to the file that instantiates it.
template <class T> struct Elsewhere {
  [[gnu::noinline]] static auto make() {
    static const T table[] = {7, 8};
    return [](Index i) { return table[i % 2]; };
  }
};
extern template struct Elsewhere<int>;

struct Constructed {
  Constructed() {
    static constexpr short table[] = {9, 10};
    expectSame([](Index i) { return table[i % 2]; });
  }
};

template <const int* Table> int lookUp(Index i) { return Table[i % 2]; }

int sumOfUnnamed(Index i) {
  struct {
    int operator()(Index k) const { return int(k); }
  } first;
  struct {
    int operator()(Index k) const { return 20 * int(k); }
  } second;
  return first(i) + second(i);
}

#define NAMESAKES(number)                                            \
  {                                                                  \
    struct Times {                                                   \
      long operator()(Index i) const { return (number) * long(i); }  \
    };                                                               \
    static const int table[] = {number, 1};                          \
    static int changing = 0;                                         \
    changing = (number);                                             \
    expectSame(Times{});                                             \
    expectSame(lookUp<table>);                                       \
    expectSame([](Index i) { return lookUp<table>(i) + changing; }); \
  }

void namesakes() {
  NAMESAKES(3)
  NAMESAKES(4)
  expectSame(sumOfUnnamed);
}

template <class T> void constantArrays(T offset) {
  struct Filter {
    int taps[2];
    int size;
  };
  constexpr T row[3] = {3, 1, 4};
  constexpr int grid[2][2] = {{1, 2}, {3, 4}};
  constexpr Filter filter{{5, 6}, 2};
  expectSame([&](Index i) { return row[i % 3] + offset + grid[i % 2][1]; });
  expectSame([=](Index i) { return filter.taps[i % 2] + offset + grid[0][i % 2]; });
  expectSame([=](auto i) { return [&] { return row[i % 3] + offset; }(); });
  expectSame([&](Index i) { return std::array<Index, filter.size + grid[0][0]>{i}.size() + i; });
  expectSame([=](Index i) { return i * filter.size + offset; });
  expectSame([&](Index i) {
    T sum = offset;
    for (const int tap : filter.taps) sum += tap * T(i);
    for (const T value : row) sum += value;
    return sum;
  });
}

int global = 0;
int globals[2];
constexpr Pair fixedPair{5, 6};

int constness(int& /*value*/) { return 1; }
int constness(const int& /*value*/) { return 2; }

/// The sum over the indices 0 and 1, after the globals have changed from 1 to 100.
template <class F> int afterChange(F f) {
  global = globals[0] = globals[1] = 100;
  const int sum = skel::reduce(std::plus<>{}, skel::map(f, skel::indices(2)));
  global = globals[0] = globals[1] = 1;
  return sum;
}

void referencesToGlobals() {
  global = globals[0] = globals[1] = 1;
  int& plain = global;
  constexpr int& constant = global;
  const auto& array = globals;
  expect(afterChange([=](Index) { return plain + constant; }) == 4);
  expect(afterChange([array](Index i) { return array[i]; }) == 2);
  expect(afterChange([=](Index i) { return array[i]; }) == 2);
  expect(afterChange([&](Index i) { return array[i] + plain; }) == 400);
  expect(afterChange([=](Index) { return [&] { return plain; }(); }) == 200);

  const int& view = global;
  expect(afterChange([=](Index) mutable { return constness(view) * view; }) == 4);
  const Pair& pair = fixedPair;
  expect(afterChange([=](Index) { return pair.second; }) == 12);
}

int main(int argc, char** /*argv*/) {
  static const int table[] = {1, 2};
  static constexpr std::array weights{0.25F, 0.5F, 0.25F};
  static const char text[] = "34";
  static constexpr int least = 6;
  static const Pair pair{3, 4};
  static constexpr int (*steps[])(int) = {twice, thrice};
  expectSame([](Index i) { return table[i % 2] + text[i % 2] + pair.second; });
  expectSame([](Index i) { return weights[i % 3]; });
  expectSame([](Index i) { return std::max(least, steps[i % 2](int(i))); });

  static const int computed = argc + 10;
  static int changing[] = {1, 2};
  changing[1] = 20;
  expectSame([](Index i) { return computed + changing[i % 2]; });

  expectSame(decltype(neverCalled()){});
  expectSame(Elsewhere<int>::make());
  const Constructed constructed;

  NAMESAKES(5)
  NAMESAKES(6)
  namesakes();
  constantArrays(2);
  constantArrays(0.5);
  referencesToGlobals();
}

template struct Elsewhere<int>;
