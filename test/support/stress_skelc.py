#!/usr/bin/env python3
"""Feeds skelc awkward sources under a cap on time and memory: it must translate each or refuse it in good order.

  stress_skelc.py SKELC mutate --count 100 SOURCE...   seeded mutations, most of which still compile
  stress_skelc.py SKELC extremes [NAME...]             very deep and very long programs, which must be translated

A source that shows a fault is kept in --keep.
"""
import argparse
import collections
import random
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
MEMORY_CAP = 4 << 30

# Each keeps the meaning of the statement at @, and changes what the fusion passes see around it.
WRAPPERS = [
    "{ @ }", "if (true) @", "if (false) {} else @", "if constexpr (true) { @ }", "do { @ } while (false);",
    "for (int once = 0; once < 1; ++once) @", "switch (0) case 0: @", "switch (0) { default: @ }",
    "[&] { @ }();", "[&](auto) { @ }(0);", "[&](auto... pack) { (((void)pack, [&] { @ }()), ...); }(0);",
    "try { @ } catch (...) { throw; }", "({ @ });", "label$: @", "[[likely]] @", "; @ ;", "SAME(@)",
    "\n#if 1\n@\n#endif\n", "\n#line 7 \"else where.cpp\"\n@", "\\\n@", "struct Local$ {}; @", "int unused$[2]{}; @",
    "static int kept$ = 0; ++kept$; @", "_Pragma(\"GCC diagnostic push\") @", "if (int zero = 0; zero == 0) { @ }",
]
SWAPS = [
    (r" [-+*/] ", [" + ", " - ", " * ", " / "]),
    (r" (<|<=|>=|==|!=) ", [" < ", " <= ", " >= ", " == ", " != "]),
    (r" [-+*]= ", [" += ", " -= ", " *= ", " /= ", " = "]),
    (r"(?<![\w.'])\d+(?![\w.'])", ["0", "1", "2", "33", "-1", "2147483647"]),
    (r"\[[&=]?\](?=\()", ["[&]", "[=]"]),
    (r"\b(float|double|int|long)\b(?= \w+[,)])", ["float", "double", "long", "auto", "const auto&"]),
    (r"\bconst (?=auto|skel::)", [""]),
    (r"\bauto (?=\w+ =)", ["auto&& ", "const auto& ", "static auto ", "decltype(auto) "]),
    (r"\bskel::(reduce|scan)\b", ["skel::reduce", "skel::scan"]),
    (r"\bskel::\w+(?=\()", ["(@)", "SAME(@)", "::@"]),
    (r"\bskel::\w+\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)",
     ["(@)", "SAME(@)", "((void)0, @)", "(true ? @ : @)", "[&] { return @; }()", "({ @; })"]),
]


def mutate_line(line: str, number: int, rng: random.Random) -> str:
    statement = re.fullmatch(r"( +)([\w(].*;)", line)
    if statement and rng.random() < 0.5 and line.count("(") == line.count(")"):
        wrapper = rng.choice([*WRAPPERS, "@ @", ""])
        return statement[1] + wrapper.replace("$", str(number)).replace("@", statement[2])
    places = [(found, texts) for pattern, texts in SWAPS for found in re.finditer(pattern, line)]
    if not places or line.startswith(("#", "//")):
        return line
    found, texts = rng.choice(places)
    return line[:found.start()] + rng.choice(texts).replace("@", found[0]) + line[found.end():]


def damage(text: bytes, rng: random.Random) -> bytes:
    start, other = rng.randrange(len(text)), rng.randrange(len(text))
    return rng.choice([
        text[:start],
        text[:start] + text[start + rng.randrange(1, 200):],
        text[:start] + text[other:other + 200] + text[start:],
        text[:start] + rng.randbytes(20) + text[start:],
        rng.randbytes(4000),
        text.decode().encode("utf-16"),
    ])


def program(body: str, before: str = "") -> str:
    return f"#include <skel/skel.hpp>\n{before}\nint run(skel::Vector<int> v, int k) {{\n{body}\nreturn k;\n}}\n"


def each(size: int, text: str) -> str:
    return "".join(text.format(i=i, next=i + 1) for i in range(size))


def mapped(body: str) -> str:
    return f"v = skel::map([&](int x) {{ {body} }}, v);"


STEP = "int step(int x) { return x + 1; }"
SUM = "skel::reduce(std::plus<>{{}}, v)"
EXTREMES: dict[str, Callable[[], str]] = {
    "call-chain": lambda: program(mapped("return f1000(x);"), "int f0(int x) { return x; }" + each(
        1000, "int f{next}(int x) {{ return f{i}(x) * 3 ^ {i}; }}\n")),
    "call-tree": lambda: program(mapped("return f60(x);"), "int f0(int x) { return x; }" + each(
        60, "int f{next}(int x) {{ return f{i}(x) * f{i}(x + 1); }}\n")),
    "templates": lambda: program(mapped("return f<1000>(x);"), """template <int N> int f(int x) {
        if constexpr (N == 0) return x; else return f<N - 1>(x) + 1; }"""),
    "host-expression": lambda: program(mapped("return x;") + "k = k" + " + k" * 20000 + ";" + mapped("return x;")),
    "host-calls": lambda: program(mapped("return x;") + "k = k" + " + f()" * 20000 + ";", "int f();"),
    "device-expression": lambda: program(mapped("return x" + each(3000, " + (x ^ {i})") + ";")),
    "host-branches": lambda: program(mapped("return x;") + each(3000, "if (k == {i}) k = 1; else\n") + ";"),
    "device-branches": lambda: program(mapped(each(500, "if (x * k < {i}) return x / {next}; else\n") + "return 0;")),
    "subscript": lambda: program(mapped("unsigned i = x;" + "i = i * i + i;" * 200 + "return v[i];")),
    "index-sums": lambda: program("v = skel::map([&](std::size_t i) { std::size_t j = i;" + "i += j; j += i;" * 100
                                  + "return v[i]; }, skel::indices(9));"),
    "accumulation": lambda: program("skel::forEach([&](int x) { int t = 1;" + "t += x; x *= t;" * 200
                                    + "v[0] += t; }, skel::indices(9));"),
    "pointer-choices": lambda: program(mapped("const int *p = &v[0], *q = &v[1];" + each(
        100, "p = x & {next} ? p + 1 : q; q = x % {next} ? p : q + 2;\n") + "return *p + *q;")),
    "batched-address": lambda: program(mapped("float s = 0; for (int i = 0; i < k; ++i) { unsigned j = i;"
                                              + "j = j * j ^ j;" * 30 + "s += 1.f / v[j]; } return int(s);")),
    "nested-lambdas": lambda: program(mapped("return " + "[=] { return " * 14 + "x + k" + "; }()" * 14 + ";")),
    "nested-sites": lambda: program(each(12, "[&] {{ v = skel::map(step, v);") + "}();" * 12, STEP),
    "doubled-templates": lambda: program("f(v, T22{});", """template <class A, class B> struct P {}; using T0 = int;
        template <class T> void f(skel::Vector<int>& v, T) { v = skel::map([](int x) { return x; }, v); }
        """ + each(22, "using T{next} = P<T{i}, T{i}>;\n")),
    "loop-nest": lambda: program(mapped("float s = 0;" + each(40, "for (int i{i} = 0; i{i} < k; ++i{i})\n")
                                        + "s += 1.f / v[i39 + x]; return int(s);")),
    "many-loops": lambda: program(mapped("float s = 0;" + each(
        100, "for (int i = 0; i < k; ++i) s += 1.f / v[i + {i}];\n") + "return int(s);")),
    "long-block": lambda: program("v = skel::map(step, v);\n" * 300, STEP),
    "many-reductions": lambda: program(each(200, "int r{i} = " + SUM + ";\n"), "#include <functional>"),
    "nested-calls": lambda: program("v = " + "skel::map(step, " * 100 + "v" + ")" * 100 + ";", STEP),
    "nested-types": lambda: program("skel::Vector<S500> s(1); s = skel::map([](S500 x) { return x; }, s);",
                                    "struct S0 { int x; };" + each(500, "struct S{next} {{ S{i} s; }};\n")),
    "doubled-types": lambda: program(mapped("return x;") + "use(make());", "struct S0 { char c; };" + each(
        40, "struct S{next} {{ S{i} a, b; }};\n") + "S40 make(); int use(const S40&);"),
    "doubled-capture": lambda: program("static S18 s;" + mapped("return +*(char*)&s;"),
                                       "struct S0 { char c; };" + each(18, "struct S{next} {{ S{i} a, b; }};\n")),
    "large-capture": lambda: program("std::array<int, 1000000> a{};" + mapped("return a[x];"), "#include <array>"),
}


@dataclass
class Outcome:
    kind: str
    errors: str = ""

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("translated", "refused")


class Trial:
    """Runs skelc on one text after another, and counts how each run ends."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.source = folder / "source.cpp"
        self.output = folder / "output.cpp"
        self.counts: collections.Counter[str] = collections.Counter()

    def run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False,
                              timeout=self.options.seconds, preexec_fn=cap)

    def translate(self, text: bytes, options: list[str], flags: list[str]) -> Outcome:
        self.source.write_bytes(text)
        self.output.write_text("from an earlier run")
        outcome = self.judge([self.options.skelc, *options, str(self.source), "-o", str(self.output), "--",
                              "-ferror-limit=0", *flags])
        self.counts[outcome.kind] += 1
        return outcome

    def judge(self, command: list[str]) -> Outcome:
        try:
            result = self.run(command)
        except subprocess.TimeoutExpired:
            return Outcome("hung")
        if result.returncode not in (0, 1) or "skelc: error:" in result.stderr:
            return Outcome("crashed", result.stderr)
        if result.returncode == 0:
            return Outcome("translated")
        if self.output.exists() or "error: " not in result.stderr:
            return Outcome("refused in disorder", result.stderr)
        return Outcome("refused", result.stderr)

    def check_compiles(self, flags: list[str]) -> Outcome:
        """The host compiler must take the translation if it takes the source."""
        command = [*shlex.split(self.options.cxx), "-std=c++20", "-fsyntax-only", "-w", f"-I{INCLUDE}", *flags]
        result = self.run([*command, str(self.output)])
        if result.returncode == 0 or self.run([*command, str(self.source)]).returncode != 0:
            return Outcome("translated")
        self.counts["of which do not compile"] += 1
        return Outcome("does not compile", result.stderr)

    def keep(self, name: str, outcome: Outcome) -> None:
        kept = self.options.keep / f"{name}.cpp"
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(self.source.read_bytes())
        print(f"{kept}: {outcome.kind}\n{outcome.errors[:1500]}", flush=True)


def try_mutant(trial: Trial, source: Path, rng: random.Random) -> Outcome:
    options = rng.choice(["--report", "--target=cpu", "--target=cpu --report", "", "--check"]).split()
    flags = [f"-I{source.parent}", "-DSAME(...)=__VA_ARGS__"]
    if rng.random() < trial.options.damaged:
        return trial.translate(damage(source.read_bytes(), rng), options, flags)

    # A parse costs the same for one mutation as for many. So make many, and take back those that are blamed.
    lines = source.read_text().splitlines()
    changed = {n: mutate_line(line, n, rng) for n, line in enumerate(lines) if rng.random() < 0.3}
    for _ in range(4):
        text = "".join(f'#line {n + 1} "mutant"\n{changed[n]}\n#line {n + 2} "mutant"\n'
                       if "\n" in changed.get(n, "") else changed.get(n, line) + "\n" for n, line in enumerate(lines))
        outcome = trial.translate(('#line 1 "mutant"\n' + text).encode(), options, flags)
        if outcome.kind != "refused":
            break
        blamed = {int(number) - 1 for number in re.findall(r"^mutant:(\d+):", outcome.errors, re.MULTILINE)}
        names = set(re.findall(r"(?:identifier|redefinition of) '(\w+)'", outcome.errors))
        changed = {n: line for n, line in changed.items()
                   if not blamed & {n - 1, n, n + 1} and "else where" not in line
                   and not names & set(re.findall(r"(\w+)(?: =|[({;,])", lines[n]))}
    return trial.check_compiles(flags) if outcome.kind == "translated" and trial.options.cxx else outcome


def mutant_faults(trial: Trial) -> Iterator[tuple[str, Outcome]]:
    sources = trial.options.names
    for seed in range(trial.options.seed, trial.options.seed + trial.options.count):
        outcome = try_mutant(trial, Path(sources[seed % len(sources)]), random.Random(seed))
        if outcome.is_fault:
            yield f"seed-{seed}", outcome


def extreme_faults(trial: Trial) -> Iterator[tuple[str, Outcome]]:
    for name in trial.options.names or EXTREMES:
        start = time.monotonic()
        outcome = trial.translate(EXTREMES[name]().encode(), ["--report"], [])
        print(f"{name}: {time.monotonic() - start:.1f} s", flush=True)
        if outcome.kind != "translated":
            yield name, outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("skelc")
    parser.add_argument("mode", choices=["mutate", "extremes"])
    parser.add_argument("names", nargs="*", help="the sources to mutate, or the extremes to try")
    parser.add_argument("--count", type=int, default=10, help="the number of mutants")
    parser.add_argument("--seed", type=int, default=0, help="the first mutant's seed")
    parser.add_argument("--damaged", type=float, default=0.2, help="the share of mutants that are cut or garbled")
    parser.add_argument("--cxx", help="a compiler that must accept each mutant's translation")
    parser.add_argument("--seconds", type=float, default=60, help="the cap on one run")
    parser.add_argument("--keep", type=Path, default=Path("skelc-faults"))
    options = parser.parse_intermixed_args()
    if options.mode == "mutate" and not options.names:
        parser.error("name the sources to mutate")

    status = 0
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options, Path(folder))
        for name, outcome in (mutant_faults if options.mode == "mutate" else extreme_faults)(trial):
            trial.keep(name, outcome)
            status = 1
    print(", ".join(f"{count} {kind}" for kind, count in sorted(trial.counts.items())))
    return status


if __name__ == "__main__":
    sys.exit(main())
