// Constants are built in, and variables of every kind of static storage are read as they are at the call.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#include <array>

using Index = std::size_t;

int gain = 2;
static double table[500];
thread_local long perThread = 5;
const double computed = std::cbrt(std::rand() % 1 + 27.0);
int& chosen = std::rand() >= 0 ? gain : *new int;
namespace outer::inner {
struct {
  std::string label = "never read";
  short taps[2] = {1, 2};
} settings;
}  // namespace outer::inner
template <class T> T typed = T(3);

class Vault {
 public:
  static void set(int value) { secret_ = value; }
  static long read(Index i) { return secret_ * long(i); }

 private:
  static inline int secret_ = 4;
};

float& adjustable() {
  static float value = 1.5;
  return value;
}

template <class T> T& perType() {
  static T value = 1;
  return value;
}

int fromUnmarkedTable(Index i) {
  static int primes[] = {2, 3, 5, 7};
  const int* row = primes + i % 2;
  return row[i % 3];
}

struct Unit {
  const char* name;
  const double* factors;
};
constexpr double metric[] = {1, 10};
constexpr double imperial[] = {12, 36};
constexpr Unit units[] = {{"metre", metric}, {"foot", imperial}};

void checkAll() {
  expectSame([](Index i) { return gain * table[i % 500] + double(perThread) + computed + chosen; });
  expectSame([](Index i) { return outer::inner::settings.taps[i % 2] + typed<int> + typed<double>; });
  expectSame(Vault::read);
  expectSame([](Index i) { return adjustable() * float(i) + perType<int>() + perType<char>(); });
  expectSame([](Index i) {
    return fromUnmarkedTable(i) + units[i % 2].factors[i % 3 / 2] + units[i % 2].name[i % 4];
  });
}

const auto beforeMain = skel::map([](Index i) { return long(i) * gain; }, skel::indices(1000));

int main() {
  checkAll();
  gain = -3;
  for (Index k = 0; k < 500; ++k) table[k] = double(k % 13);
  perThread = 9;
  outer::inner::settings.taps[1] = 70;
  typed<double> = 0.25;
  Vault::set(6);
  adjustable() = 8;
  perType<char>() = 40;
  checkAll();
  expect(beforeMain[999] == 1998);
}
