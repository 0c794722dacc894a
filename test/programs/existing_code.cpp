// Code that was not written for a device: <random>, throw, captured strings, <cctype>, bit-fields and more.
// RUN: %check-program %s %t -ffp-contract=off -include ctype.h
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

namespace {

using Index = std::size_t;

template <class F> void expectAsOnHost(F f, Index count, int line = __builtin_LINE()) {
  const auto results = skel::map(f, skel::indices(count));
  Index wrong = 0;
  for (Index i = 0; i < count; ++i) wrong += results[i] == f(i) ? 0 : 1;
  expect(wrong == 0, "to give the host's values", line);
}

/// The maths libraries differ in their last bits.
long rounded(double value) { return std::lround(value * 1024); }

template <class Engine> void uniformNumbers() {
  expectAsOnHost(
      [](Index i) {
        Engine engine(static_cast<unsigned>(i) + 1);
        std::array<double, 3> drawn{};
        for (Index k = 0; k <= i % 3; ++k) drawn[k] = std::uniform_real_distribution<double>(-1, 3)(engine);
        drawn[2] += std::uniform_real_distribution<float>()(engine);
        return drawn;
      },
      50);
}

void distributions() {
  expectAsOnHost(
      [](Index i) {
        std::minstd_rand engine(static_cast<unsigned>(i) * 7919 + 1);
        return std::array{rounded(std::normal_distribution<double>(1, 2)(engine)),
                          rounded(std::gamma_distribution<double>(0.5)(engine)),
                          std::poisson_distribution<long>(static_cast<double>(i) + 0.5)(engine),
                          std::binomial_distribution<long>(100, 0.3)(engine),
                          std::geometric_distribution<long>(0.1)(engine),
                          std::bernoulli_distribution(0.3)(engine) ? 1L : 0L};
      },
      50);
}

void constantsInLongDouble() {
  expectAsOnHost(
      [](Index i) {
        const long double pi = 4 * std::atan(1.0L);
        return static_cast<double>(i) * static_cast<double>(pi / 180);
      },
      9);
}

struct OutOfTable {};

int checkedRoot(int x) {
  if (x < 0) throw std::domain_error("the root of " + std::to_string(x));
  return x < 100 ? static_cast<int>(std::sqrt(x)) : throw OutOfTable{};
}

void throwing() {
  const auto roots = [](int last) { return skel::map(checkedRoot, skel::Vector<int>{4, 9, last}); };
  expectError("'std::domain_error' was thrown", [&] { roots(-1); });
  expectError("OutOfTable' was thrown", [&] { roots(100); });
  expectError("existing_code.cpp:" + std::to_string(__LINE__ - 8), [&] { roots(-1); });
  expect(roots(16) == skel::Vector<int>{2, 3, 4});
}

void characters() {
  expectAsOnHost(
      [](Index i) {
        const int c = static_cast<int>(i) - 1;
        const std::array classes{std::isupper(c), std::islower(c),  std::isalpha(c), std::isdigit(c),
                                 std::isalnum(c), std::isxdigit(c), std::isspace(c), std::isblank(c),
                                 std::iscntrl(c), std::isprint(c),  std::isgraph(c), std::ispunct(c)};
        int bits = 0;
        for (const int is : classes) bits = 2 * bits + (is != 0 ? 1 : 0);
        return std::array{bits, std::toupper(c), std::tolower(c)};
      },
      257);
}

void strings(const std::string& text) {
  const std::string word = "at";
  const std::string_view tail = std::string_view(text).substr(text.size() / 2);
  expectAsOnHost(
      [&text, word, tail](Index i) {
        const char* const start = text.c_str() + i;
        const auto placeOf = [&](const char* found) { return found != nullptr ? Index(found - start) : 999; };
        return std::array{placeOf(std::strchr(start, 't')),
                          placeOf(std::strrchr(start, 'a')),
                          placeOf(std::strstr(start, word.c_str())),
                          placeOf(std::strpbrk(start, " ,")),
                          std::strspn(start, "act"),
                          strnlen(start, 5),
                          text.find(word, i),
                          tail.rfind('a', i),
                          Index(text[i]),
                          Index(text == word),
                          std::hash<std::string_view>{}(tail.substr(0, i)),
                          std::hash<double>{}(static_cast<double>(i) / 3)};
      },
      text.size() + 1);

  std::string upper = text;
  skel::forEach([&](Index i) { upper[i] = static_cast<char>(std::toupper(upper[i])); },
                skel::indices(text.size()));
  for (Index i = 0; i < text.size(); ++i) expect(upper[i] == std::toupper(text[i]));
}

struct [[gnu::packed]] Header {
  unsigned a : 3;
  int b : 30;
  unsigned long c : 61;
  int d : 29;
  unsigned e : 31;
  long f : 45;
  unsigned g : 9;
};

void packedBitFields() {
  expectSame([](int i) {
    Header headers[2] = {{5, -i, 1UL << 60, 3 * i, 9, -77L * i, 300}, {}};
    Header& header = headers[i % 2];
    header.d -= 7 * i;
    header.c += header.f;
    ++header.g;
    return std::array<long, 7>{header.a, header.b, long(header.c), header.d, header.e, header.f, header.g};
  });
}

template <class... Fields> void number(Fields&... fields) {
  (skel::forEach([&](Index i) { fields[i] = sizeof(fields[i]) + i; }, skel::indices(9)), ...);
}

template <int... Powers> auto sumsOfPowers() {
  return std::array{skel::mapReduce([](int i) { return i << Powers; }, std::plus<>{}, skel::indices(4))...};
}

template <int... Offsets> int sumInsideLambdas() {
  return ([] { return skel::map([](int i) { return i + Offsets; }, skel::indices(2))[1]; }() + ...);
}

void packExpansions() {
  expect(sumInsideLambdas<10, 200, 3000>() == 3213);
  skel::Vector<int> a(9);
  skel::Vector<double> b(9);
  skel::Vector<int> c(9);
  number(a, b, c);
  expect(a[8] == 12 && b[8] == 16 && c == a && sumsOfPowers<0, 3, 1, 3>() == std::array{6, 48, 12, 48});
}

void addDown(int* items, int count) {
  if (count < 2) return;
  addDown(items, count / 2);
  addDown(items + count / 2, count - count / 2);
  items[count / 2] += items[0];
}

void ownRowsInHelpers() {
  skel::Matrix<int> m =
      skel::map([](skel::Index2 p) { return int((p.row + 3) * (p.col + 7) * 2654435761U % 1000); },
                skel::indices(600, 40));
  skel::Matrix<int> serial = m;
  const auto work = [](skel::Matrix<int>& rows, int count) {
    return [&rows, count](Index r) {
      std::sort(rows.row(r).begin(), rows.row(r).end());
      addDown(rows.row(r).data(), count);
    };
  };
  skel::forEach(work(m, 40), skel::indices(600));
  for (Index r = 0; r < 600; ++r) work(serial, 40)(r);
  expect(m == serial);
  expectError("leaves the function's own", [&] { skel::forEach(work(m, 41), skel::indices(599)); });
}

}  // namespace

int main() {
  packedBitFields();
  packExpansions();
  ownRowsInHelpers();
  uniformNumbers<std::mt19937>();
  uniformNumbers<std::minstd_rand>();
  uniformNumbers<std::ranlux24>();
  distributions();
  constantsInLongDouble();
  throwing();
  characters();
  for (const char* text : {"", "at", "a cat, a hat, and a rather fat rat that sat at the attic"})
    strings(text);
  expect(std::isnan(skel::map([](Index) { return std::nan(""); }, skel::indices(1))[0]));
}
