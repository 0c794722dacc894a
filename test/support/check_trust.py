#!/usr/bin/env python3
"""Check that generated programs are right or refused, and that the ordinary ones are accepted.

Prints each case that is not, and a count of the outcomes for each kind.
"""
import argparse
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import footprint_cases
import trust_cases
from trust_cases import PRELUDE, Case

# Each case has a process of its own, so that a crash is blamed on it.
MAIN = """\
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>
void run(int number, U (*work)()) {
  if (fork() == 0) {
    alarm(60);
    try { std::printf("%d %lu\\n", number, work()); } catch (const skel::Error&) { std::printf("%d threw\\n", number); }
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
}
"""
FAULTS = ("WRONG", "CRASHED", "NOT ACCEPTED", "INTERNAL ERROR")
FAMILIES = {"addresses": trust_cases.KINDS, "footprints": footprint_cases.KINDS}


def make_case(number: int, family: str) -> Case:
    """The number is also the seed."""
    kinds = FAMILIES[family]
    return kinds[number % len(kinds)](random.Random(number), f"c{number}")


def source_of(cases: dict[int, Case]) -> str:
    """A case's line number is its own plus one, for the diagnostics."""
    lines = [f'#line {number + 1} "case"\n{case.outside} U c{number}() {{ {case.body} }}'
             for number, case in cases.items()]
    calls = " ".join(f"run({number}, c{number});" for number in cases)
    return "\n".join([PRELUDE, *lines, '#line 1 "main"', MAIN, f"int main() {{ {calls} }}\n"])


def results_of(program: Path, devices: str) -> dict[int, str]:
    text = subprocess.run([program], env=os.environ | {"SKEL_DEVICES": devices}, capture_output=True, text=True,
                          check=True).stdout
    return {int(number): result for number, result in map(str.split, text.splitlines())}


def translate(cases: dict[int, Case], source: Path, args: argparse.Namespace) -> dict[int, str]:
    """Build the cases that skelc accepts, and return its reasons for the others."""
    refusals: dict[int, str] = {}
    while True:
        source.write_text(source_of({number: case for number, case in cases.items() if number not in refusals}))
        done = subprocess.run([args.skelc, "--build", *shlex.split(args.options), source, "-o", source.with_suffix(""),
                               "--", args.optimise, "-w"], capture_output=True, text=True, check=False)
        if done.returncode == 0:
            return refusals
        found = re.findall(r"^case:(\d+):\d+: error: (.*)", done.stderr, re.MULTILINE)
        if not found or any(int(line) - 1 in refusals for line, _ in found):
            sys.exit(f"skelc failed on cases {min(cases)} to {max(cases)}:\n{done.stderr}")
        refusals |= {int(line) - 1: reason for line, reason in found}


def check(numbers: range, folder: Path, args: argparse.Namespace) -> dict[int, str]:
    cases = {number: make_case(number, args.family) for number in numbers}
    source, plain = folder / f"cases{numbers.start}.cpp", folder / f"plain{numbers.start}"
    source.write_text(source_of(cases))
    include = Path(__file__).resolve().parents[2] / "include"
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    subprocess.run([*compiler, "-std=c++20", "-w", f"-I{include}", source, "-o", plain],
                   check=True)
    wanted = results_of(plain, "cpu")
    if invalid := cases.keys() - wanted.keys():
        sys.exit(f"the plain build crashed on cases {sorted(invalid)}, so the generator is at fault")
    refusals = translate(cases, source, args)
    runs = [results_of(source.with_suffix(""), devices) for devices in args.devices.split()]

    outcomes = {}
    for number, case in cases.items():
        results = {run.get(number) for run in runs} - {wanted[number]}
        if number in refusals:
            outcome = "INTERNAL ERROR" if "internal error" in refusals[number] else "refused"
        else:
            outcome = "right" if not results else "CRASHED" if None in results else \
                "threw" if results == {"threw"} else "WRONG"
        outcomes[number] = "NOT ACCEPTED" if case.ordinary and outcome in ("refused", "threw") else outcome
        if outcomes[number] in FAULTS or (args.verbose and outcome != "right"):
            print(f"case {number}: {outcomes[number]} {refusals.get(number, '')}\n  {case.outside} {case.body}",
                  flush=True)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skelc")
    parser.add_argument("first", type=int, help="the first case's number, which is its seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--family", choices=FAMILIES, default="addresses")
    parser.add_argument("--devices", default="cpu sim:3 sim:8", help="SKEL_DEVICES values, space-separated")
    parser.add_argument("--options", default="--target=cpu", help="for skelc")
    parser.add_argument("--optimise", default="-O0", help="for the host compiler")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the sources and programs here")
    parser.add_argument("--verbose", action="store_true", help="also print the cases that are refused")
    args = parser.parse_args()

    cases_in_file = 100
    counts: Counter[tuple[str, str]] = Counter()
    end = args.first + args.count
    for first in range(args.first, end, cases_in_file):
        with tempfile.TemporaryDirectory() as scratch:
            outcomes = check(range(first, min(first + cases_in_file, end)), args.keep or Path(scratch), args)
        counts.update((make_case(number, args.family).kind, outcome) for number, outcome in outcomes.items())
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}: {count} {outcome}")
    return int(any(outcome in FAULTS for _, outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
