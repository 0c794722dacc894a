// The standard library gives the host's results, also where nvcc alone would drop or miscompile a call.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <string_view>
#include <tuple>
#include <variant>

using Index = std::size_t;

namespace {

std::uint64_t mix(std::uint64_t x) { return (x + 1) * 0x9E3779B97F4A7C15U >> (x % 61); }

template <Index N> std::array<int, N> hand(Index i) {
  std::array<int, N> cards{};
  std::generate(cards.begin(), cards.end(), [&] { return int(mix(++i * 64) % 23); });
  return cards;
}

template <class Range> std::uint64_t digest(const Range& range) {
  return std::accumulate(range.begin(), range.end(), std::uint64_t{0},
                         [](std::uint64_t sum, auto x) { return sum * 31 + x; });
}

bool descending(int a, int b) { return a > b; }

void algorithms() {
  expectSame([](Index i) {
    auto a = hand<40>(i);
    std::sort(a.begin(), a.begin() + i % 41, descending);
    const auto partly = digest(a);
    std::ranges::sort(a);
    return partly + digest(std::span(a.begin(), std::unique(a.begin(), a.end()))) +
           (std::ranges::lower_bound(a, 0) - a.begin());
  });
  expectSame([](Index i) {
    auto a = hand<9>(i);
    std::array<int, 9> b{};
    std::copy(a.begin(), a.begin() + i % 10, b.begin());
    std::copy_backward(a.begin(), a.begin() + i % 5, a.begin() + 6);
    std::rotate(b.begin(), b.begin() + i % 9, b.end());
    std::next_permutation(b.begin(), b.end());
    std::nth_element(a.begin(), a.begin() + 4, a.end());
    std::fill_n(a.begin(), i % 3, 0);
    std::partial_sum(b.begin(), b.end(), b.begin());
    return digest(b) + a[4] + (a == b) + (a < b) + std::inner_product(b.begin(), b.end(), b.begin(), 0) +
           std::max({1, a[4], b[2]});
  });
  expectSame([](Index i) {
    char text[12] = "hello world";
    std::memset(text + i % 5, '-', i % 4);
    std::memmove(text + 1, text, i % 7);
    constexpr std::string_view names[] = {"one", "three", "eleven"};
    const std::string_view name = names[i % 3];
    return (std::memcmp(text, "hello", i % 6) < 0) + 2 * name.find('e') + 20 * std::strlen(text + i % 11) +
           400 * (name == "three");
  });
}

void integers() {
  expectSame([](Index i) {
    const std::uint64_t x = i % 50 == 0 ? 0 : mix(i);
    const auto y = std::uint32_t(x);
    const auto z = std::uint16_t(x);
    return std::array<std::uint64_t, 14>{std::uint64_t(std::popcount(x)),
                                         std::uint64_t(std::countl_zero(x)),
                                         std::uint64_t(std::countr_zero(y)),
                                         std::uint64_t(std::countl_one(z)),
                                         std::rotl(x, int(i)),
                                         std::rotr(y, int(i)),
                                         std::rotl(z, 3),
                                         std::bit_floor(x),
                                         __builtin_bswap32(y),
                                         std::gcd(x, 720UL),
                                         std::uint64_t(std::midpoint(int(y), -7)),
                                         std::uint64_t(std::div(int(z), 7).rem),
                                         std::uint64_t(std::abs(short(z))),
                                         std::uint64_t((int(y) <=> 5) < 0)};
  });
  expectSame([](Index i) {
    const __int128 wide = __int128(long(mix(i))) * long(mix(i + 1));
    long product = 0;
    unsigned sum = 0;
    const bool overflows = __builtin_mul_overflow(long(mix(i)), long(mix(i * 7)) - 99, &product);
    const bool carries = __builtin_add_overflow(unsigned(mix(i)), unsigned(mix(i + 9)), &sum);
    return std::tuple(long(wide / 1000003 >> (i % 70)), long(wide % 977), double(wide), product, overflows,
                      sum, carries);
  });
  struct Packed {
    unsigned low : 3;
    int middle : 13;
    unsigned high : 7;
    bool operator==(const Packed&) const = default;
  };
  expectSame([](Index i) { return Packed{unsigned(i % 8), int(i) - 300, unsigned(i % 128)}; });
  expectSame([](Index i) {
    std::minstd_rand engine(i + 1);
    return std::uniform_int_distribution(-5, 90)(engine);
  });
}

template <class T> void reals() {
  expectSame([](Index i) {
    const T x = T(i) / 64 + T(0.1);
    int exponent = 0;
    T whole = 0;
    const T parts = std::frexp(x, &exponent) + std::modf(x, &whole);
    return parts + whole + std::ldexp(x, exponent) + std::abs(std::sin(x) * std::cos(x)) +
           std::tgamma(x / 4) + std::erf(x) + std::cbrt(x) + std::hypot(x, T(2), T(3)) + std::pow(x, T(1.5)) +
           std::fmod(x, T(0.7)) + std::log1p(x) + std::lerp(x, T(2), T(0.25)) + std::atan2(x, T(2)) +
           std::numbers::pi_v<T> + T(std::lround(x * 3)) + std::nextafter(x, T(0)) + std::fmax(x, T(3));
  });
  expectSame([](Index i) {
    using Limits = std::numeric_limits<T>;
    const T values[] = {0,
                        -T(0),
                        1,
                        -Limits::denorm_min(),
                        Limits::min(),
                        -Limits::infinity(),
                        Limits::infinity(),
                        Limits::quiet_NaN()};
    const T x = values[i % 8];
    const T y = values[i / 8 % 8];
    return std::array<int, 8>{std::fpclassify(x),     std::signbit(x), std::isfinite(x),
                              std::isnormal(x),       std::isinf(x),   std::islessgreater(x, y),
                              std::isunordered(x, y), !(x >= y)};
  });
}

template <class T> std::complex<T> point(Index i) {
  const T parts[] = {0, -T(0), T(1e-6), T(0.3), T(-0.8), T(1.5), -3, 40, std::numeric_limits<T>::infinity()};
  return {parts[i % 9], parts[i / 9 % 9]};
}

template <class T> void complexNumbers() {
  constexpr Index points = 81;
  expectSame(
      [](Index i) {
        return i % 2 != 0 ? point<T>(i / 2) * point<T>(i / 2 / points)
                          : point<T>(i / 2) / point<T>(i / 2 / points);
      },
      2 * points * points);
  expectSame(
      [](Index i) -> std::complex<T> {
        const std::complex<T> z = point<T>(i);
        switch (i / points) {
          case 0: return std::sqrt(z);
          case 1: return std::exp(z);
          case 2: return std::log(z);
          case 3: return std::sin(z);
          case 4: return std::cos(z);
          case 5: return std::tan(z);
          case 6: return std::sinh(z);
          case 7: return std::cosh(z);
          case 8: return std::tanh(z);
          case 9: return std::asin(z);
          case 10: return std::acos(z);
          case 11: return std::atan(z);
          case 12: return std::asinh(z);
          case 13: return std::acosh(z);
          case 14: return std::atanh(z);
          case 15: return std::pow(z, std::complex<T>(0.5, 0.25));
          case 16: return std::proj(z);
          default: return {std::abs(z), std::arg(z)};
        }
      },
      18 * points);
}

void vocabulary() {
  expectSame([](Index i) {
    std::variant<int, double> value = 1;
    if (i % 2 != 0) value = 0.5 * double(i);
    const std::optional<short> maybe = i % 3 != 0 ? std::optional<short>(short(i)) : std::nullopt;
    const auto [a, b] = std::minmax({int(i), 300, 100});
    return std::visit([](auto x) { return double(x); }, value) + maybe.value_or(2) +
           std::apply(std::minus<>{}, std::tuple(b, a));
  });
  struct Three {
    float x, y, z;
    bool operator==(const Three&) const = default;
  };
  const auto spin = [](const auto& again, Three v, Index turns) -> Three {
    if (turns == 0) return v;
    const Three w = again(again, {v.y, v.z, v.x}, turns - 1);
    return {w.x + 1, w.z, w.y};
  };
  expectSame([&](Index i) { return spin(spin, {1, 2, float(i)}, i % 6); });
}

}  // namespace

/// A GPU takes these by a shorter way, which must round alike.
void rootsOfWholeNumbers() {
  const auto numberAt = [](std::size_t i) { return i < 1'000'000 ? unsigned(i) : unsigned(i) * 2654435761U; };
  const auto roots =
      skel::map([=](std::size_t i) { return std::sqrt(float(numberAt(i))); }, skel::indices(4'000'000));
  bool right = true;
  for (std::size_t i = 0; i < roots.size(); ++i) right = right && roots[i] == std::sqrt(float(numberAt(i)));
  expect(right);
}

int main() {
  rootsOfWholeNumbers();
  algorithms();
  integers();
  reals<float>();
  reals<double>();
  complexNumbers<float>();
  complexNumbers<double>();
  vocabulary();
}
