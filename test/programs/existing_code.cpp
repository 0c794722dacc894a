// Code that was not written for a device: <random>, throw, captured strings, <cctype> and <cstring>.
// RUN: %check-program %s %t -ffp-contract=off -include ctype.h
#include "Inputs/expect.hpp"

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

}  // namespace

int main() {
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
