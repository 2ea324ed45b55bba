"""Prints one table for each suite. A suite is a module with a `rows()` generator.

`python -m bench verify` tests and times a GPU instead.
"""

import argparse
import importlib
import sys

import gpudist as gd
from bench import verify
from bench.harness import installed_versions, print_table

SUITES = [
    "matrices",
    "patterns",
    "latency",
    "shapes",
    "neighbours",
    "representations",
    "alignment",
    "long_paths",
    "soft",
    "fastdtw",
    "search",
    "profile",
    "study",
    "clustering",
    "large",
    "files",
    "survey",
    "launches",
    "gpu",
    "planner",
]


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default, all")
    chosen = parser.parse_args().suites or SUITES
    if unknown := set(chosen) - set(SUITES):
        parser.error(f"no suite named {', '.join(sorted(unknown))}")
    print("; ".join(f"{device.name}: {device.detail}" for device in gd.devices() if device.usable))
    print(installed_versions())
    for name in chosen:
        suite = importlib.import_module(f"bench.{name}")
        print(f"\n## {name}: {suite.__doc__.splitlines()[0]}\n")
        print_table(suite.rows())


if sys.argv[1:2] == ["verify"]:
    verify.main(sys.argv[2:])
else:
    main()
