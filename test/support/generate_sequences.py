#!/usr/bin/env python3
"""Write a program of random sequences of skeleton calls, with aliasing, early exits and changing captures,
helpers and operators, Scalars, loops, threads and edits on the host.

Each case runs on several choices of containers and prints all that it can observe, so the plain, fused and
unfused builds must print the same.
usage: generate_sequences.py SEED CASES
"""
import random
import sys
from collections.abc import Callable

PRELUDE = """\
#include <skel/skel.hpp>
#include <array>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <vector>
using V = skel::Vector<float>;
constexpr std::plus<> add;
constexpr std::array<float, 50> table{1, 2, 3};
V made(std::size_t n, int seed) {
  return skel::map([=](std::size_t i) { return float((i + seed) * 7919 % 101) / 7; }, skel::indices(n));
}
V operator*(float k, const V& v) { return skel::map([k](float x) { return k * x; }, v); }
V operator-(const V& v, const V& w) { return skel::zipWith(std::minus<>{}, v, w); }
V halved(V v) {
  skel::forEach([](float& x) { x /= 2; }, v);
  return v;
}
void axpy(float k, const V& v, V& w) {
  skel::zipWith([k](float x, float y) { return k * x + y; }, v, w, skel::into(w));
}
float dot(const V& v, const V& w) { return skel::zipWithReduce(std::multiplies<>{}, add, v, w, 0.F) / 4096; }
void total(const V& v, skel::Scalar<float>& s) { skel::reduce(add, v, 1.F, skel::into(s)); }
V shifted(const V& v, const skel::Scalar<float>& s) {
  return skel::map([&](float x) { return x + s.get() / 8192; }, v);
}
template <class Work> void onThread(Work work) {
  std::exception_ptr error;
  std::thread([&] {
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
  }).join();
  if (error) std::rethrow_exception(error);
}
void show(float x) { std::printf(" %a", x); }
void show(const V& v) {
  unsigned long digest = v.size();
  for (float x : v) digest = digest * 31 + std::bit_cast<unsigned>(x);
  std::printf(" %lx", digest);
}
void attempt(void (*work)(V&, V&, V&, float&), int way) {
  V a = made(way == 4 ? 0 : 1300, 1), b = made(way == 4 ? 0 : 1300, 2), c = made(way == 3 ? 999 : a.size(), 3);
  float outer = float(way) + 0.3F;
  try {
    work(a, way == 1 ? a : b, way == 2 ? b : c, outer);
  } catch (const skel::Error& error) {
    const std::string what = error.what();
    std::printf(" thrown at %s", what.substr(0, what.find(' ')).c_str());
  }
  show(a), show(b), show(c), show(outer);
  std::printf("\\n");
}
"""


class Case:
    """One function over the containers a, b and c, which may be one and the same."""

    def __init__(self, number: int, chance: random.Random) -> None:
        self.name = f"c{number}"
        self.chance = chance
        self.vectors = ["a", "b", "c"]
        self.scalars = ["k", "outer"]
        self.lines: list[str] = []

    def recent(self, names: list[str]) -> str:
        return names[-1] if self.chance.random() < 0.5 else self.chance.choice(names)

    def function(self, may_fail: bool = False) -> str:
        k = self.chance.choice(self.scalars) if self.chance.random() < 0.3 else "k"
        other = self.chance.choice(self.vectors)
        options = [f"[{k}](float x) {{ return x * 0.7F + {k} / 1024; }}",
                   f"[&{k}](float x) {{ return x - {k} / 999; }}",
                   "std::negate<>{}", "[](float x) { return x / 3; }",
                   f"[&](float x) {{ return {other}.empty() ? x : x + {other}[{other}.size() / 2]; }}"]
        if may_fail:
            options.append("[](float x) { return table.at(std::size_t(x < 0 ? 0 : x > 99 ? 99 : x) * 3); }")
        return self.chance.choice(options)

    def input(self) -> str:
        return self.elementwise("", may_fail=True) if self.chance.random() < 0.25 else self.recent(self.vectors)

    def elementwise(self, into: str, may_fail: bool = False) -> str:
        kind = self.chance.randrange(7 if into else 12)
        if kind > 6:
            helpers: list[Callable[[], str]] = [
                lambda: f"({self.recent(self.scalars)} / 2048 * {self.input()})",
                lambda: f"({self.input()} - {self.chance.choice(self.vectors)})",
                lambda: f"(0.5F * {self.chance.choice(self.vectors)} - 3.F * {self.input()})",
                lambda: f"halved({self.input()})",
                lambda: f"shifted({self.input()}, s)"]
            return helpers[kind - 7]()
        if kind < 3:
            return f"skel::map({self.function(may_fail)}, {self.input()}{into})"
        if kind < 6:
            second = self.chance.choice(self.vectors)
            return f"skel::zipWith([](float x, float y) {{ return x * 0.3F - y; }}, {self.input()}, {second}{into})"
        edge = self.chance.choice(["skel::wrap", "skel::nearest", "skel::pad(2)"])
        return f"skel::mapOverlap([](auto w) {{ return w(-1) - w(1) / 3; }}, 1, {edge}, {self.input()}{into})"

    def reduction(self) -> str:
        start = self.chance.choice(["", ", 0.5F", ", k"])
        kinds: list[Callable[[], str]] = [
            lambda: f"skel::reduce(add, {self.input()}{start})",
            lambda: f"dot({self.input()}, {self.chance.choice(self.vectors)})",
            lambda: f"skel::mapReduce({self.function(may_fail=True)}, add, {self.input()}{start})",
            lambda: f"skel::zipWithReduce(std::minus<>{{}}, add, {self.input()}, a{start})"]
        return self.chance.choice(kinds)()

    def declare(self, names: list[str], value: str) -> str:
        names.append(f"v{len(self.lines)}")
        return f"{self.chance.choice(['auto', 'const auto', 'const auto&'])} {names[-1]} = {value};"

    def update(self) -> str:
        """A statement that declares nothing, so that it can stand in a loop or on another thread."""
        target = self.chance.choice("abc")
        other = self.chance.choice("abc")
        kinds: list[Callable[[], str]] = [
            lambda: f"axpy(0.25F, {self.input()}, {target});",
            lambda: f"axpy(k / 64, {self.input()}, {target});",
            lambda: f"{target} = {self.elementwise('')};",
            lambda: f"total({self.input()}, s);",
            lambda: self.chance.choice([
                f"{target}.swap({other});", f"{target} = {other};", f"{target}.fill(k);", "s.set(k);",
                f"{target}.resize({target}.size() + 1), {target}.resize({target}.size() - 1);",
                f"if (!{target}.empty()) {target}.set(0, {target}.get({target}.size() - 1));",
                f"if (outer > 2) {target}.clear();", "show(s.get());", f"if (outer < 1) show({target});"])]
        return self.chance.choice(kinds)()

    def statement(self) -> str:
        target = self.chance.choice("abc")
        weighted: list[tuple[int, Callable[[], str]]] = [
            (5, lambda: self.declare(self.vectors, self.elementwise("", may_fail=True))),
            (5, lambda: self.declare(self.scalars, self.reduction() + self.chance.choice(["", " / 7"]))),
            (8, self.update),
            (2, lambda: f"for (int round = 0; round < 3; ++round) {{ {self.update()} {self.update()} }}"),
            (2, lambda: f"onThread([&] {{ {self.update()} }});"),
            (3, lambda: self.elementwise(f", skel::into({target})") + ";"),
            (2, lambda: f"{target} = {self.elementwise('', may_fail=True)};"),
            (1, lambda: f"skel::forEach([](float& x, float y) {{ x += y; }}, {target}, "
                        "skel::map(std::negate<>{}, c));"),
            (1, lambda: self.declare(self.vectors, f"skel::scan(add, {self.input()})")),
            (1, lambda: f"show(skel::filter([](float x) {{ return x > 3; }}, {self.input()}));"),
            (1, lambda: f"{self.chance.choice(['k', 'outer', 'last'])} = {self.reduction()};"),
            (1, lambda: self.chance.choice(["k += 1;", "outer *= 2;", f"if (!{target}.empty()) {target}[0] = k;"])),
            (1, lambda: f"if ({self.chance.choice(['outer', self.reduction()])} > 2) return;"),
        ]
        return self.chance.choices([make for _, make in weighted], [weight for weight, _ in weighted])[0]()

    def text(self) -> str:
        for _ in range(self.chance.randrange(2, 8)):
            self.lines.append(self.statement())
        shown = [name for name in self.vectors[3:] if self.chance.random() < 0.3] + self.scalars + ["last", "s.get()"]
        return "\n  ".join([f"void {self.name}(V& a, V& b, V& c, float& outer) {{", "float k = 1.5F, last = 0;",
                            "skel::Scalar<float> s(2);", *self.lines, *(f"show({name});" for name in shown)]) + "\n}"


def main(seed: int, count: int) -> None:
    chance = random.Random(seed)
    cases = [Case(number, chance) for number in range(count)]
    print(PRELUDE, *(case.text() for case in cases), sep="\n")
    print("int main() {")
    for case in cases:
        print(f'  for (int way = 0; way < 5; ++way) std::printf("{case.name}"), attempt({case.name}, way);')
    print('  std::fprintf(stderr, "%zu\\n", skel::stats().passes);\n}')


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
