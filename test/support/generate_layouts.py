#!/usr/bin/env python3
"""Write a program with random classes, which checks that user functions see each laid out as the host does.

usage: generate_layouts.py SEED CLASSES
"""
import random
import sys

SCALARS = ["char", "char", "short", "int", "double"]
# @ stands for the class's name.
SPECIAL_MEMBERS = [
    "@() = default;", "@();", "@() = delete;", "@(const @&) = default;", "@(@&&) = default;", "@(const @&) = delete;",
    "explicit @() = default;", "@(int);", "template <class T> @(T);", "~@() = default;", "~@();",
    "@& operator=(const @&) = default;", "@& operator=(const @&) = delete;", "@& operator=(const @&);",
    "@& operator=(@&&) = default;", "@& operator=(@&&);", "@& operator=(int);", "static int shared;"]
PRELUDE = """\
#include <skel/skel.hpp>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <tuple>
struct Empty {};
int wrong = 0;
"""
LIBRARY = ["std::pair<int, char>", "std::array<short, 3>", "std::optional<int>", "std::tuple<int, char>",
           "std::complex<float>"]


def member(name: str, earlier: list[str], chance: random.Random) -> tuple[str, bool]:
    """A declaration, and whether offsetof can be asked of it."""
    scalar, other = chance.choice(SCALARS), chance.choice(earlier)
    special = [
        (f"{scalar} {name} = 1;", True), (f"{other} {name};", True), (f"{other} {name};", True),
        (f"{other} {name}[2];", True), (f"[[no_unique_address]] {other} {name};", True),
        (f"[[no_unique_address]] Empty {name};", True), (f"const {scalar} {name};", True), (f"int& {name};", False),
        (f"unsigned {name} : {chance.randint(1, 20)};", False), (f"private: {scalar} {name}; public:", False),
        (f"union {{ {scalar} {name}; char {name}Byte; }};", True), (f"{chance.choice(LIBRARY)} {name};", True)]
    return chance.choice(special) if chance.random() < 0.3 else (f"{scalar} {name};", True)


def write_class(name: str, earlier: list[str], chance: random.Random) -> list[str]:
    """Prints the class, and returns expressions for its layout."""
    members = [member(f"m{k}", earlier, chance) for k in range(chance.randint(0, 4))]
    base = f" : {chance.choice(earlier)}" if chance.random() < 0.25 else ""
    head = chance.choice(["", "", "", "", "", "", "__attribute__((packed)) ", "alignas(32) "])
    special = chance.choice(SPECIAL_MEMBERS).replace("@", name) if chance.random() < 0.5 else ""
    tail = "__attribute__((packed))" if chance.random() < 0.05 else ""
    print(f"struct {head}{name}{base} {{ {special} {' '.join(text for text, _ in members)} }} {tail};")
    print(f"struct After{name} : {name} {{ char next; }};")
    offsets = [f"offsetof({name}, m{k})" for k, (_, has_offset) in enumerate(members) if has_offset]
    return [f"sizeof({name})", f"alignof({name})", f"offsetof(After{name}, next)", *offsets]


def main(seed: int, count: int) -> None:
    chance = random.Random(seed)
    print(PRELUDE)
    names = ["Empty"]
    facts: list[str] = []
    for number in range(count):
        # Short families keep the classes small, and a disagreement easy to trace.
        names = names if number % 6 else ["Empty"]
        facts += write_class(f"C{number}", names, chance)
        names = [*names, f"C{number}"]
    print(f"constexpr std::size_t facts[] = {{{', '.join(facts)}}};")
    print("const char* const names[] = {", *(f'"{fact}",' for fact in facts), "};")
    print("""int main() {
  const auto seen = skel::map([](std::size_t i) { return facts[i]; }, skel::indices(std::size(facts)));
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i] != facts[i]) wrong = std::printf("%s is %zu, and %zu on the host\\n", names[i], seen[i], facts[i]);
  }
  return wrong != 0;
}""")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
