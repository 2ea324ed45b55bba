"""Measure how tightly each representation bounds the Euclidean distance.

As in Ding et al. (2008), pairs are z-normalised windows of one long recording; here that is
a set's series joined end to end. A tightness of 1 is the distance itself. The CSV has every
set, and the table and the figure give their mean.

examples:
  gpudist study tightness UCRArchive_2018 -o results --sets ECG200 TwoLeadECG
  gpudist study tightness mine.csv -o results --whole-series --coefficients 8 16 32
"""

import argparse
from statistics import fmean

from gpudist.cli.result import Result, tabulated
from gpudist.cli.study.report import StudyReport, add_common_arguments
from gpudist.core.scalars import whole_number
from gpudist.datasets import Dataset
from gpudist.plots.tightness import plot_tightness
from gpudist.study import tightness as study
from gpudist.study.tightness import METHODS, Tightness


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, needs_data=True)
    add, add_one = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add_one("--lengths", nargs="+", type=int, default=study.LENGTHS, metavar="N", help="default: %(default)s")
    add_one("--whole-series", action="store_true", help="draw pairs of the series as they are, not of windows")
    add("--coefficients", nargs="+", type=int, default=study.COEFFICIENTS, metavar="N", help="default: %(default)s")
    add("--pairs", type=int, default=study.PAIRS, metavar="N", help="for each length; default: %(default)s")


def run(arguments: argparse.Namespace) -> Result:
    lengths = sorted({whole_number("--lengths", length, least=3) for length in arguments.lengths})
    counts = sorted({whole_number("--coefficients", count, least=2) for count in arguments.coefficients})
    pairs, whole = whole_number("--pairs", arguments.pairs, least=1), arguments.whole_series
    report = StudyReport(arguments, "tightness.csv", figure="tightness.png")

    def draws_of(_name: str, data: Dataset) -> list[study.Draw]:
        pools = study.pools_of(data.series, None if whole else lengths, counts[-1])
        return [study.draw_from(pool, counts[-1], pairs, report.seed) for pool in pools]

    results: dict[str, list[Tightness]] = {}
    for name, draws, advance in report.each_set(draws_of, (1 if whole else len(lengths)) * len(counts), "cells"):
        for draw in draws:
            for cell in study.tightness(draw, counts):
                results.setdefault(name, []).append(cell)
                advance(1)
    report.require(results)

    means = [_mean(cells) for cells in zip(*results.values(), strict=True)]
    title = next(iter(results)) if len(results) == 1 else f"mean of {len(results)} sets"
    lines = [
        [f"{length:,}" if length else "whole", str(count), *(f"{value:.3f}" for value in tightness.values())]
        for length, count, tightness in means
    ]
    text = f"Tightness of lower bound, {title}\n{tabulated([['length', 'coefficients', *METHODS], *lines])}"
    rows = [(name, *cell[:2], *cell.tightness.values()) for name, cells in results.items() for cell in cells]
    header = "set", "length", "coefficients", *METHODS
    return report.finish(text, [header, *rows], draw=lambda: plot_tightness(means, title))


def _mean(cells: tuple[Tightness, ...]) -> Tightness:
    length = cells[0].length if len({cell.length for cell in cells}) == 1 else 0
    return Tightness(length, cells[0].coefficients, {at: fmean(cell.tightness[at] for cell in cells) for at in METHODS})
