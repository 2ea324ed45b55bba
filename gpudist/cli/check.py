"""Compare every working engine with the textbook implementation.

Uses a sample of the file's series.
Exits with 0 if all agree, 1 on a mismatch, and 2 if the check could not be made.

example:
  gpudist check GunPoint_TRAIN.tsv --dtype float32
"""

import argparse
import math
from pathlib import Path

import gpudist
from gpudist.cli.inputs import FORMATS, add_file_options, read_sides
from gpudist.cli.options import add_options, options_of
from gpudist.cli.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("X", metavar="FILE", type=Path, help=FORMATS)
    add_options(parser)
    add_file_options(parser)


def run(arguments: argparse.Namespace) -> Result:
    options = options_of(arguments)
    ((series, _, understood),) = read_sides(arguments, "X")
    report = gpudist.crosscheck(series, arguments.metric, **options)
    engines = [
        {
            "name": engine.name,
            "hardware": engine.hardware,
            # JSON has no NaN or infinity, and a broken engine may give either.
            "largest_error": float(engine.largest_error) if math.isfinite(engine.largest_error) else None,
            "ok": bool(engine.ok),
        }
        for engine in report.engines
    ]
    fields = {
        "metric": arguments.metric,
        "options": options,
        "ok": bool(report.ok),
        "tolerance": float(report.tolerance),
        "pairs": report.pairs,
        "same_bits": report.same_bits,
        "engines": engines,
        "unavailable": report.unavailable,
        "read": [understood],
    }
    return Result(f"Read {understood}\n{report}", fields, report.ok)
