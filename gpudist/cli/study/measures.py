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
from pathlib import Path
from statistics import median_low
from typing import Any

from gpudist.calls.matrices import cdist
from gpudist.calls.progress import progress_bar
from gpudist.cli.inputs import add_file_options, read
from gpudist.cli.options import ENGINE_OPTIONS, add_hardware_options, given
from gpudist.cli.result import Result, tabulated
from gpudist.cli.scheduler import add_scheduler_option, connected
from gpudist.core.scalars import whole_number
from gpudist.files.output import check_destination
from gpudist.plots import require_matplotlib
from gpudist.plots.measures import plot_comparisons
from gpudist.study.cells import Outcome, Shelf
from gpudist.study.comparisons import PANELS, Comparison, compare, write_csv, write_table
from gpudist.study.measures import COLUMNS, DEFAULT_FOLDS, PAPER_FOLDS, Row, cells_of, outcomes_of
from gpudist.study.sets import find_sets

TABLES = ERRORS, DEVIATIONS, T_TESTS = "measures-errors.csv", "measures-std.csv", "measures-t-tests.csv"
FIGURE, CELLS = "measures-scatter.png", "measures-cells"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="DATA", type=Path, help="a folder of NAME/NAME_TRAIN.tsv and _TEST.tsv, or one labelled file")
    add("-o", "--output", type=Path, metavar="FOLDER", required=True, help="for the results and the finished cells")
    add("--sets", nargs="+", metavar="NAME", help="default: all in the folder")
    add("--measures", nargs="+", choices=COLUMNS, metavar="NAME", help=f"default: {' '.join(COLUMNS)}")
    add(
        "--without", nargs="+", choices=COLUMNS, default=(), metavar="NAME", help="measures to leave out; SpADe is slow"
    )
    add(
        "--folds", type=int, default=DEFAULT_FOLDS, metavar="K", help="where the paper gives none; default: %(default)s"
    )
    add("--no-paper-folds", action="store_true", help="use --folds for the paper's sets too")
    add("--seed", type=int, default=0, metavar="N", help="of the splits; default: %(default)s")
    add("--raw", action="store_true", help="compare the series as they are, without z-normalising and scaling")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: on a terminal")
    add_scheduler_option(parser)
    add_hardware_options(parser, default_dtype="float64")
    add_file_options(parser, needs_labels=True)


def run(arguments: argparse.Namespace) -> Result:
    columns = [name for name in COLUMNS if name in (arguments.measures or COLUMNS) and name not in arguments.without]
    if not columns:
        raise ValueError("--without leaves no measure")
    with connected(arguments) as client:
        table, notes = _table(arguments, columns, client)
    output, comparisons = arguments.output, compare(table, columns)
    write_table(output / ERRORS, table, columns, "error")
    write_table(output / DEVIATIONS, table, columns, "std")
    write_csv(output / T_TESTS, [Comparison._fields, *comparisons])
    files, panels = list(TABLES), [comparison for comparison in comparisons if comparison[:2] in PANELS]
    (output / FIGURE).unlink(missing_ok=True)  # one from an earlier run would not match these tables
    try:
        require_matplotlib()
    except ModuleNotFoundError as error:
        notes.append(f"No figure: {error}")
    else:
        if panels:
            plot_comparisons(table, panels).savefig(output / FIGURE)
            files.append(FIGURE)

    parts = [_ranking(*next(iter(table.items())))] if len(table) == 1 else [_errors(table, columns), _t_tests(panels)]
    text = "\n\n".join(filter(None, [*parts, "\n".join(notes), f"Wrote {', '.join(files)} in {output}"]))
    sets = {
        name: {"folds": folds, "columns": {column: outcome._asdict() for column, outcome in outcomes.items()}}
        for name, (folds, outcomes) in table.items()
    }
    tests, paths = [comparison._asdict() for comparison in comparisons], [str(output / name) for name in files]
    return Result(text, {"sets": sets, "comparisons": tests, "notes": notes, "files": paths})


def _table(arguments: argparse.Namespace, columns: Sequence[str], client: Any) -> tuple[dict[str, Row], list[str]]:
    """Also says what was left out, since one set with gaps should not end a run over a whole archive."""
    default_folds = whole_number("--folds", arguments.folds, least=2)
    seed, options = whole_number("--seed", arguments.seed, least=0), given(arguments, ENGINE_OPTIONS)
    if client:
        options.setdefault("threads", 1)  # the cluster's threads stand in for ours
    cdist([[0.0]], client=client, **options)  # a wrong device must not pass for a measure's refusal
    sets = find_sets(arguments.source, arguments.sets, lambda path: read(path, arguments))
    known_folds = PAPER_FOLDS if arguments.source.is_dir() and not arguments.no_paper_folds else {}
    shelf, table, notes = Shelf(arguments.output / CELLS), {}, []
    for name in TABLES:
        check_destination(arguments.output / name, [arguments.source])
    with progress_bar(arguments.progress, len(sets) * len(columns), "cells") as advance:
        for name, load in sets.items():
            data, folds = load(), known_folds.get(name, default_folds)
            try:
                cells = cells_of(data, columns, folds, seed=seed, raw=arguments.raw, **options)
            except ValueError as error:
                notes.append(f"Left out {name}: {error}")
                advance(len(columns))
                continue
            table[name] = Row(folds, outcomes_of(cells, shelf, advance, client))
            notes += [
                f"No {at} for {name}: {cell.refusal}" for at, cell in table[name].outcomes.items() if cell.refusal
            ]
    notes = [note.replace(" of X", "").replace("X has", "it has") for note in notes]
    if all(outcome.refusal for row in table.values() for outcome in row.outcomes.values()):
        raise ValueError(f"{arguments.source}: nothing could be evaluated. {notes[0]}")
    return table, notes


def _errors(table: dict[str, Row], columns: Sequence[str]) -> str:
    rows = [[name, str(row.folds), *(_shown(row.outcomes[at].error) for at in columns)] for name, row in table.items()]
    return f"Mean 1-nearest-neighbour error\n{tabulated([['', 'folds', *columns], *rows])}"


def _t_tests(comparisons: Sequence[Comparison]) -> str:
    rows = [
        [f"{first} vs {second}", f"{won} to {lost}", f"{difference:+.3f}", _shown(p, ".2g")]
        for first, second, _, won, lost, difference, _, p in comparisons
    ]
    header = ["", "wins", "difference", "p"]
    return f"Two-tailed paired t-tests over the sets\n{tabulated([header, *rows])}" if rows else ""


def _ranking(name: str, row: Row) -> str:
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
