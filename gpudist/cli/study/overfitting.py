"""Show that a meaningless measure beats the Euclidean distance if it is tuned on test data.

ANA (Ding et al., 2008) weights the squared differences with a stretch of a random DNA string.
A third of each set trains, a third picks the stretch with the least 1-nearest-neighbour error,
and the last third shows what that choice is worth on fresh series.

example:
  gpudist study overfitting UCRArchive_2018 -o results --sets GunPoint Trace
"""

import argparse
from statistics import fmean

from gpudist.cli.options import ENGINE_OPTIONS, add_hardware_options, given
from gpudist.cli.result import Result, tabulated
from gpudist.cli.study.report import StudyReport, add_common_arguments
from gpudist.core.scalars import whole_number
from gpudist.study import overfitting as study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, needs_data=True)
    parser.add_argument(
        "--offsets", type=int, default=study.OFFSETS, metavar="N", help="stretches to try; default: %(default)s"
    )
    add_hardware_options(parser, default_dtype="float64")


def run(arguments: argparse.Namespace) -> Result:
    offsets = whole_number("--offsets", arguments.offsets, least=1)
    report, options = StudyReport(arguments, "overfitting.csv"), given(arguments, ENGINE_OPTIONS)
    results = {
        name: study.tune_on_test(data, offsets, report.seed, advance, progress=False, **options)
        for name, data, advance in report.each_set(lambda _, data: study.checked(data), offsets, "offsets")
    }
    report.require(results)

    lines = [[name, *(f"{error:.3f}" for error in outcome[1:])] for name, outcome in results.items()]
    if len(results) > 1:
        _, *columns = zip(*results.values(), strict=True)
        lines.append(["mean", *(f"{fmean(errors):.3f}" for errors in columns)])
    table = tabulated([["", "Euclidean, test", "ANA, test", "Euclidean, fresh", "ANA, fresh"], *lines])
    on_test = _score([outcome.euclidean_test - outcome.ana_test for outcome in results.values()])
    on_fresh = _score([outcome.euclidean_fresh - outcome.ana_fresh for outcome in results.values()])
    text = f"1-nearest-neighbour error\n{table}\n\nOn the test series ANA {on_test}. On fresh ones it {on_fresh}."
    return report.finish(text, [("set", *study.AnaErrors._fields), *((name, *row) for name, row in results.items())])


def _score(gains: list[float]) -> str:
    return f"wins {sum(gain > 0 for gain in gains)}, ties {gains.count(0)} and loses {sum(gain < 0 for gain in gains)}"
