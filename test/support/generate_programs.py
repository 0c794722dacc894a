#!/usr/bin/env python3
"""Write a program that combines kinds of callable, captures, places and library calls at random.

Each case prints a digest of a skeleton's result, so the plain and translated builds must print the same.
usage: generate_programs.py SEED CASES
"""
import random
import sys
from collections.abc import Callable

PRELUDE = """\
#include <skel/skel.hpp>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
using U = unsigned long;
volatile int opaque = 0;
const skel::Vector<U> input = skel::map([](std::size_t i) { return i * 2654435761u % 1000; }, skel::indices(1500));
U digest(const skel::Vector<U>& v) { U d = 0; for (U x : v) d = d * 31 + x; return d; }
template <class F> U forwarded(F&& f) { return digest(skel::map(std::forward<F>(f), input)); }
template <class F> auto doubled(F f) { return [=](U x) { return f(x) * 2; }; }
#define IN_BODY(...) digest(skel::map(__VA_ARGS__, input))
#define IN_ARGUMENT(...) (__VA_ARGS__)
constexpr std::array<short, 5> table{3, 1, 4, 1, 5};
U fibonacci(U n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
struct Vec { float x, y; Vec operator+(Vec o) const { return {x + o.x, y + o.y}; }
             operator U() const { return x * y; } };
"""

# Statements that change `x`, using `k`. Floating-point steps are exact, so contraction cannot show.
STEPS = [
    "x = x * 3 + k;",
    "x += table[(x + k) % 5];",
    "x += fibonacci((x + k) % 9);",
    "x = std::rotl(x, int(k)) % 9973 + std::popcount(x);",
    "x = std::clamp<U>(x, k, 700) + std::gcd(x, U(k));",
    "{ std::array<U, 4> a{x % 7, U(k), x % 11, 5}; std::ranges::sort(a); x += a[x % 4]; }",
    "{ U a[4] = {x, U(k), 2, 3}, b[4] = {}; std::copy(a, a + x % 5, b); x = std::accumulate(b, b + 4, x); }",
    "{ std::complex<double> z(x % 50, k); x += U(std::norm(z * z)); }",
    "{ std::complex<float> z(x % 50 * 2, 2 * k); x += U(std::abs((z / std::complex<float>(0, 2)).real())); }",
    "{ std::optional<U> o; if (x % 3) o = x; x = o.value_or(k) + std::optional(x).value(); }",
    "{ auto [p, q] = std::tuple(x % 13, char(k)); x += std::max<U>({p, U(q), 6}); }",
    "{ float f = x % 999; unsigned bits; std::memcpy(&bits, &f, 4); x = bits / 4096 + k; }",
    "x = U((unsigned __int128)x * 0xFFFFFFFFFFFFFFF1u / (k + 1) % 10007);",
    "x += U(std::sqrt(double(x % 90 * (x % 90)))) + std::lround(k * 0.5);",
    "x += U(Vec{float(x % 9), 2} + Vec{float(k), 1});",
    "{ std::array<U, 3> a{x, 1, U(k)}; for (U& e : std::span(a).last(2)) e += x; x = a.at(x % 3); }",
    "switch (x % 4) { case 0: x += k; [[fallthrough]]; case 1: x *= 5; break; default: x ^= 77; }",
    "for (int j = 0; j < 9 && x % 7 != 0; ++j) x += [&] { return j + k; }();",
]


class Case:
    """Collects what one case needs at namespace scope and in its function."""

    def __init__(self, number: int, chance: random.Random) -> None:
        self.name = f"c{number}"
        self.chance = chance
        self.type = chance.choice(["char", "short", "int", "long"])
        self.value = f"{self.type}({chance.randrange(1, 20)} + opaque)"
        self.steps = " ".join(chance.choices(STEPS, k=chance.randrange(1, 4)))
        self.outside = ""
        self.inside = ""

    def body(self, k: str) -> str:
        return f"{{ const int k = {k}; {self.steps} return x + k; }}"

    def lambda_expression(self) -> str:
        self.inside += f"{self.type} a = {self.value}; double b = 2 + opaque; auto [c, d] = std::pair(a, 1); "
        capture, k = self.chance.choice([
            ("=", "b + a"), ("&", "b + a"), ("a, &b", "a + b"), ("=, &a", "a + b + c"), ("&, b", "d + a + b"),
            ("e = a + 1, &f = b", "e + f"), ("c, d", "c + d"), ("g = [=] { return a; }", "g()"),
            ("t = std::array{a, a, a}", "t[x % 3]")])
        return f"[{capture}]({self.chance.choice(['U', 'auto'])} x) -> U {self.body(k)}"

    def lambda_variable(self) -> str:
        expression = self.lambda_expression()
        self.inside += f"auto f = {expression}; a += 1; "
        return self.chance.choice(["f", "doubled(f)", "std::cref(f)", "[&](U y) { return f(f(y) % 1000); }"])

    def factory(self) -> str:
        self.outside += (f"template <class... T> auto {self.name}_make(T... p) "
                         f"{{ return [=](U x) {self.body('(p + ...)')}; }}\n")
        return f"{self.name}_make({self.value}, 2)"

    def function(self) -> str:
        self.outside += (f"static {self.type} {self.name}_global;\n"
                         f"U {self.name}_f(U x) {self.body(self.name + '_global')}\n")
        self.inside += f"{self.name}_global = {self.value}; "
        pointer = f"(opaque ? fibonacci : {self.name}_f)"
        return self.chance.choice([f"{self.name}_f", f"&{self.name}_f", pointer,
                                   f"[p = {pointer}](U x) {{ return p(x); }}"])

    def function_object(self) -> str:
        definition = f"struct {self.name}_F {{ char pad; {self.type} m; U operator()(U x) const {self.body('m')} }}; "
        if self.chance.random() < 0.5:
            self.outside += definition + "\n"
        else:
            self.inside += definition
        return f"{self.name}_F{{0, {self.value}}}"

    def member_lambda(self) -> str:
        capture = self.chance.choice(["this", "*this", "&"])
        self.outside += (f"class {self.name}_C {{ std::string s = \"x\"; {self.type} m = {self.value}; "
                         f"U g(U x) const {self.body('m')} public: auto f() const "
                         f"{{ return [{capture}](U x) {{ return g(x); }}; }} }};\n")
        self.inside += f"{self.name}_C object; "
        return "object.f()"

    def text(self) -> str:
        kinds: list[Callable[[], str]] = [self.lambda_expression, self.lambda_variable, self.factory, self.function,
                                          self.function_object, self.member_lambda]
        call = self.chance.choice([
            "digest(skel::map({}, input))", "forwarded({})", "IN_BODY({})", "IN_ARGUMENT(digest(skel::map({}, input)))",
            "skel::mapReduce({}, std::plus<>{{}}, input)", "skel::mapReduce({}, std::bit_xor<U>{{}}, input, U(1))",
        ]).format(self.chance.choice(kinds)())
        work = f'{self.inside}std::printf("{self.name} %lu\\n", U({call}));'
        return self.outside + self.chance.choice([
            "void {0}() {{ {1} }}",
            "auto {0}() {{ {1} return 0; }}",
            "struct {0} {{ {0}() {{ {1} }} }};",
            "class {0}_P {{ void hidden() {{ {1} }} public: {0}_P() {{ hidden(); }} }};\nvoid {0}() {{ {0}_P(); }}",
            "template <class T> void {0}_t(T) {{ {1} }}\nvoid {0}() {{ {0}_t(1); {0}_t(2.0); }}",
            "const auto {0}_g = [](auto) {{ {1} }};\nvoid {0}() {{ {0}_g(1); {0}_g('c'); }}",
        ]).format(self.name, work)


def main(seed: int, count: int) -> None:
    chance = random.Random(seed)
    cases = [Case(number, chance) for number in range(count)]
    print(PRELUDE, *(case.text() for case in cases), sep="\n")
    print("int main() {", *(f"  {case.name}();" for case in cases), "}", sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
