"""Table 2 of Ding et al. (2008) on two threads. Needs GPUDIST_DATA; GPUDIST_BENCH_SPADE=1 adds the slow column."""

import csv
import os
import time
from pathlib import Path

import numpy as np

from bench.harness import Row, duration
from gpudist.study.measures import COLUMNS, PAPER_FOLDS, cells_of, compute
from gpudist.study.sets import find_sets

RENORMALISED = ("Beef", "Coffee", "OliveOil")  # since 2008, so their errors cannot match


def rows():
    if not os.environ.get("GPUDIST_DATA"):
        yield Row("set GPUDIST_DATA to the folder that holds ucr/ and published/", "")
        return
    folder = Path(os.environ["GPUDIST_DATA"])
    with (folder / "published" / "ding2008_table2.csv").open() as file:
        published = {row["ucr2018_name"]: row for row in csv.DictReader(file)}
    start = time.perf_counter()
    sets = {
        name: cells_of(load(), COLUMNS, PAPER_FOLDS[name], device="cpu", threads=2)
        for name, load in find_sets(folder / "ucr").items()
        if name in PAPER_FOLDS
    }

    def column_row(column):
        began = time.perf_counter()
        errors = {name: compute(cells[column]).error for name, cells in sets.items()}
        gaps = [abs(errors[name] - float(published[name][column])) for name in sets if name not in RENORMALISED]
        target = "" if COLUMNS[column].tune else "off by 0.03"
        return Row(column, duration(time.perf_counter() - began), f"off the paper by {np.mean(gaps):.3f}", "", target)

    yield from (column_row(column) for column in COLUMNS if column != "SpADe")
    yield Row(f"{len(sets)} sets without SpADe", duration(time.perf_counter() - start), target="600 s")
    if os.environ.get("GPUDIST_BENCH_SPADE") == "1":
        yield column_row("SpADe")
        yield Row(f"{len(sets)} sets with SpADe", duration(time.perf_counter() - start), target="2,400 s")
