#!/usr/bin/env python3
"""Read what `ptxas -v` prints, and fail if a kernel spills, or if there are fewer kernels than expected.

usage: check_spills.py LEAST_KERNELS
"""
import re
import sys

KERNEL = re.compile(r"Function properties for (\S*Kernel\S*)\s+\d+ bytes stack frame, (\d+) bytes spill stores.*?"
                    r"Used (\d+) registers", re.DOTALL)


def main(least: str) -> int:
    text = sys.stdin.read()
    kernels = KERNEL.findall(text)
    for name, spilled, registers in kernels:
        print(f"{registers} registers, {spilled} bytes spilled: {name}")
    if len(kernels) < int(least):
        print(f"found only {len(kernels)} kernels in:\n{text}")
        return 1
    return int(any(spilled != "0" for _, spilled, _ in kernels))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
