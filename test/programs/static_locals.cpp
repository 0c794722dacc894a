// A function reads the static locals around it with their true values, whichever function declares them.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>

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
}

template struct Elsewhere<int>;
