"""Tests and times gpudist on this machine's GPU, and writes a Markdown report as it goes."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.verify import measuring, testing
from bench.verify.report import FAILED, NOT_RUN, Line, Report


class Part(NamedTuple):
    title: str
    seconds: float  # it may also use what earlier parts have left
    run: Callable[[argparse.Namespace, float], Iterator[Line]]  # from the command's options and a deadline


# Most important first. Each runs in processes of its own, which are ended at its deadline.
PARTS = [
    Part("First contact", 45, partial(measuring.run, "bench.verify.contact")),
    Part("Tests that use the GPU", 155, testing.gpu_tests),
    Part("Speed targets, which are those for an H100", 155, partial(measuring.run, "bench.gpu")),
    Part("Seam tests under compute-sanitizer", 65, testing.sanitized_seams),
    Part("Tiles beside the planner's estimates", 45, partial(measuring.run, "bench.planner")),
]
ALL_SECONDS = sum(part.seconds for part in PARTS)


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench verify", description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("gpu-report.md"), help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=ALL_SECONDS, help="for all parts; default: %(default)s")
    parser.add_argument("--only", default="", metavar="WORDS", help="only the tests and rows named with all these")
    parser.add_argument("--host", action="store_true", help="try the command on the host build, at a tiny scale")
    options = parser.parse_args(arguments)

    report, deadline = Report(options.report, [part.title for part in PARTS], host=options.host), time.monotonic()
    for part in PARTS:
        deadline += part.seconds * options.seconds / ALL_SECONDS
        print(f"{part.title} ...", flush=True)
        try:
            for line in part.run(options, deadline):
                report.record(part.title, line)
        except measuring.NoGpuError as error:
            report.record(part.title, Line("a GPU that works", "none", "", FAILED, str(error)))
            break
        except Exception as error:
            report.record(part.title, Line("this part", "", "", FAILED, repr(error)))
    report.finish()
    print(f"{report.summary()}\n\nThe report is {options.report}.")
    verdicts = report.verdicts()
    sys.exit(bool(verdicts[FAILED]) or verdicts.total() == verdicts[NOT_RUN])
