"""Measure 1-nearest-neighbour error and pruning against the size of the training set.

Generates CBF and Two-Patterns, as Ding et al. (2008) did, so it needs no data. The share of
DTWs skipped is given for their scan in order with LB_Keogh, and for gpudist's own search.

example:
  gpudist study size -o results
"""

import argparse

from gpudist.cli.options import ENGINE_OPTIONS, add_hardware_options, given
from gpudist.cli.result import Result, tabulated
from gpudist.cli.study.report import StudyReport, add_common_arguments
from gpudist.core.scalars import whole_number
from gpudist.plots.size import plot_size
from gpudist.runtime.progress import progress_bar
from gpudist.study import size as study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, needs_data=False)
    add = parser.add_argument
    add("--sizes", nargs="+", type=int, default=study.SIZES, metavar="N", help="default: %(default)s")
    add("--tests", type=int, default=study.TESTS, metavar="N", help="test series; default: %(default)s")
    add("--band", type=int, default=study.BAND, metavar="RADIUS", help="of DTW, in samples; default: %(default)s")
    add_hardware_options(parser, default_dtype="float64")


def run(arguments: argparse.Namespace) -> Result:
    sizes = sorted({whole_number("--sizes", size, least=1) for size in arguments.sizes})
    tests, band = whole_number("--tests", arguments.tests, least=1), whole_number("band", arguments.band, least=0)
    report, options = StudyReport(arguments, "size.csv", figure="size.png"), given(arguments, ENGINE_OPTIONS)
    results: dict[str, list[study.SizeEffect]] = {name: [] for name in study.GENERATORS}
    with progress_bar(arguments.progress, len(results) * sum(sizes) * tests) as advance:
        for name, points in results.items():
            for point in study.effect_of_size(name, sizes, tests, band, report.seed, progress=False, **options):
                points.append(point)
                advance(point.size * tests)

    rows = [(name, *point) for name, points in results.items() for point in points]
    lines = [[name, f"{size:,}", *(f"{value:.4f}" for value in values)] for name, size, *values in rows]
    header = ["", "size", "Euclidean error", "DTW error", "scan skips", "knn skips"]
    text = f"1-nearest-neighbour error on {tests:,} series, with band {band}\n{tabulated([header, *lines])}"
    return report.finish(text, [("set", *study.SizeEffect._fields), *rows], draw=lambda: plot_size(results, band))
