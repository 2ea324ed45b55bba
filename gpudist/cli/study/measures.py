"""Compare 13 measures by their 1-nearest-neighbour error, as Ding et al. (2008) did.

Each fold of a data set in turn trains, and all the others test. Options such as a band are
tuned on the training fold alone. The output folder gets the errors as CSV, paired t-tests
and scatter plots. Run the same command again to go on after an interruption.

examples:
  gpudist study measures UCRArchive_2018 -o results --sets GunPoint Trace CBF
  gpudist study measures mine.csv -o results --without SpADe
"""

import argparse
from collections.abc import Sequence
from functools import partial
from statistics import median_low
from typing import Any

from gpudist.cli.options import ENGINE_OPTIONS, add_hardware_options, given
from gpudist.cli.result import Result, tabulated
from gpudist.cli.scheduler import add_scheduler_option, connected
from gpudist.cli.study.report import StudyReport, Table, add_common_arguments
from gpudist.core.scalars import whole_number
from gpudist.datasets import Dataset
from gpudist.matrices import cdist
from gpudist.plots.measures import plot_comparisons
from gpudist.study.cells import Cell, CellStore, Outcome
from gpudist.study.comparisons import PANELS, Comparison, compare
from gpudist.study.measures import COLUMNS, DEFAULT_FOLDS, PAPER_FOLDS, SetResults, cells_of, outcomes_of

TABLES = "measures-errors.csv", "measures-std.csv", "measures-t-tests.csv"
FIGURE, CELLS = "measures-scatter.png", "measures-cells"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, needs_data=True)
    add = parser.add_argument
    add("--measures", nargs="+", choices=COLUMNS, metavar="NAME", help=f"default: {' '.join(COLUMNS)}")
    add(
        "--without", nargs="+", choices=COLUMNS, default=(), metavar="NAME", help="measures to leave out; SpADe is slow"
    )
    add(
        "--folds", type=int, default=DEFAULT_FOLDS, metavar="K", help="where the paper gives none; default: %(default)s"
    )
    add("--no-paper-folds", action="store_true", help="use --folds for the paper's sets too")
    add("--raw", action="store_true", help="compare the series as they are, without z-normalising and scaling")
    add_scheduler_option(parser)
    add_hardware_options(parser, default_dtype="float64")


def run(arguments: argparse.Namespace) -> Result:
    columns = [name for name in COLUMNS if name in (arguments.measures or COLUMNS) and name not in arguments.without]
    if not columns:
        raise ValueError("--without leaves no measure")
    report = StudyReport(arguments, *TABLES, figure=FIGURE)
    with connected(arguments) as client:
        table = _table(arguments, report, columns, client)
    comparisons = compare(table, columns)
    panels = [comparison for comparison in comparisons if comparison[:2] in PANELS]

    parts = [_ranking(*next(iter(table.items())))] if len(table) == 1 else [_errors(table, columns), _t_tests(panels)]
    sets = {
        name: {"folds": folds, "columns": {column: outcome._asdict() for column, outcome in outcomes.items()}}
        for name, (folds, outcomes) in table.items()
    }
    return report.finish(
        "\n\n".join(filter(None, parts)),
        _one_field(table, columns, "error"),
        _one_field(table, columns, "std"),
        [Comparison._fields, *comparisons],
        draw=partial(plot_comparisons, table, panels) if panels else None,
        fields={"sets": sets, "comparisons": [comparison._asdict() for comparison in comparisons]},
    )


def _table(
    arguments: argparse.Namespace, report: StudyReport, columns: Sequence[str], client: Any
) -> dict[str, SetResults]:
    default_folds, options = whole_number("--folds", arguments.folds, least=2), given(arguments, ENGINE_OPTIONS)
    if client:
        options.setdefault("threads", 1)  # the cluster's threads stand in for ours
    cdist([[0.0]], client=client, **options)  # a wrong device must not pass for a measure's refusal
    known_folds = PAPER_FOLDS if arguments.source.is_dir() and not arguments.no_paper_folds else {}

    def prepare(name: str, data: Dataset) -> dict[str, Cell]:
        folds = known_folds.get(name, default_folds)
        return cells_of(data, columns, folds, seed=report.seed, raw=arguments.raw, **options)

    store, table = CellStore(arguments.output / CELLS), {}
    for name, cells, advance in report.each_set(prepare, len(columns), "cells"):
        table[name] = SetResults(cells[columns[0]].folds, outcomes_of(cells, store, advance, client))
        for column, outcome in table[name].outcomes.items():
            if outcome.refusal:
                report.note(f"No {column} for {name}", outcome.refusal)
    report.require(any(not outcome.refusal for row in table.values() for outcome in row.outcomes.values()))
    return table


def _one_field(table: dict[str, SetResults], columns: Sequence[str], field: str) -> Table:
    rows = [[name, row.folds, *(getattr(row.outcomes[at], field) for at in columns)] for name, row in table.items()]
    return [["name", "folds", *columns], *rows]


def _errors(table: dict[str, SetResults], columns: Sequence[str]) -> str:
    rows = [[name, str(row.folds), *(_shown(row.outcomes[at].error) for at in columns)] for name, row in table.items()]
    return f"Mean 1-nearest-neighbour error\n{tabulated([['', 'folds', *columns], *rows])}"


def _t_tests(comparisons: Sequence[Comparison]) -> str:
    rows = [
        [f"{first} vs {second}", f"{won} to {lost}", f"{difference:+.3f}", _shown(p, ".2g")]
        for first, second, _, won, lost, difference, _, p in comparisons
    ]
    header = ["", "wins", "difference", "p"]
    return f"Two-tailed paired t-tests over the sets\n{tabulated([header, *rows])}" if rows else ""


def _ranking(name: str, row: SetResults) -> str:
    ranked = sorted((outcome.error, column) for column, outcome in row.outcomes.items() if not outcome.refusal)
    rows = [[column, _shown(error), _shown(row.outcomes[column].std)] for error, column in ranked]
    lines = tabulated([["", "error", "std"], *rows]).splitlines()
    tuned = ["median of the tuned options", *(_typical(row.outcomes[column]) for _, column in ranked)]
    text = "\n".join(f"{line}  {options}".rstrip() for line, options in zip(lines, tuned, strict=True))
    return f"Mean 1-nearest-neighbour error on {name} over {row.folds} folds, best first\n{text}"


def _typical(outcome: Outcome) -> str:
    folds = outcome.parameters
    return ", ".join(f"{name} {median_low(fold[name] for fold in folds):.3g}" for name in folds[0])


def _shown(number: float | None, style: str = ".3f") -> str:
    return "-" if number is None else format(number, style)
