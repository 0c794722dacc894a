#!/usr/bin/env python3
"""Find the marks of code that nvcc could not compile and did not report. Reads PTX from standard input.

Under -G, a call of a host function is a call through a register that holds zero. In optimised code, a read of
a host table is a trap. skelc writes neither itself. For sm_100 and later, nvcc removes whatever depends on an
undefined operation, which leaves a kernel that stores nothing.
"""
import re
import sys

EFFECT = re.compile(r"^\s*(?:@\S+\s+)?(?:st\.(?!local|shared|param)|atom\.|red\.|call\b)", re.MULTILINE)


def findings(ptx: str) -> list[str]:
    if ".entry" not in ptx:
        return ["there is no kernel to scan"]
    problems = []
    for function in re.split(r"^(?=[\w. ]*\.(?:entry|func)\b)", ptx, flags=re.MULTILINE)[1:]:
        name = re.findall(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)", function)[0]
        zeros = set(re.findall(r"mov\.[ub]64\s+(%rd\d+), 0;", function))
        if zeros & set(re.findall(r"\bcall\S*\s+(?:\(\w+\),\s*)?(%rd\d+),", function)):
            problems.append(f"a dropped call in {name}")
        if re.search(r"^\s*trap;", function, flags=re.MULTILINE):
            problems.append(f"a trap in {name}")
        if ".entry" in function.partition("(")[0] and not EFFECT.search(function):
            problems.append(f"no store in {name}")
    return problems


if __name__ == "__main__":
    found = findings(sys.stdin.read())
    print(*found, sep="\n")
    sys.exit(int(bool(found)))
