"""What the short studies share: their arguments, their data sets, and their files."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gpudist.calls.progress import progress_bar
from gpudist.cli.inputs import add_file_options, read
from gpudist.cli.result import Result
from gpudist.datasets import Dataset
from gpudist.files.output import check_destination
from gpudist.plots import require_matplotlib
from gpudist.study.comparisons import write_csv
from gpudist.study.sets import find_sets

Prepared = TypeVar("Prepared")
Advance = Callable[[float], None]


def add_common_arguments(parser: argparse.ArgumentParser, *, needs_data: bool) -> None:
    add = parser.add_argument
    if needs_data:
        add(
            "source",
            metavar="DATA",
            type=Path,
            help="a folder of NAME/NAME_TRAIN.tsv and _TEST.tsv, or one labelled file",
        )
        add("--sets", nargs="+", metavar="NAME", help="default: all in the folder")
        add_file_options(parser, needs_labels=True)
    add("-o", "--output", type=Path, metavar="FOLDER", required=True, help="for the results")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: on a terminal")


class Report:
    """Made before the work, so that a folder that cannot be written is found at once."""

    def __init__(self, arguments: argparse.Namespace, name: str) -> None:
        self._arguments, self._notes = arguments, list[str]()
        self._table, self._figure = arguments.output / f"{name}.csv", arguments.output / f"{name}.png"
        arguments.output.mkdir(parents=True, exist_ok=True)
        check_destination(self._table, [arguments.source] if "source" in arguments else [])

    def each_set(
        self, prepare: Callable[[Dataset], Prepared], steps: int, unit: str
    ) -> Iterator[tuple[str, Prepared, Advance]]:
        """Notes and leaves out a set that `prepare` refuses, since it should not end a run over a whole archive."""
        arguments = self._arguments
        sets = find_sets(arguments.source, arguments.sets, lambda path: read(path, arguments))
        with progress_bar(arguments.progress, len(sets) * steps, unit) as advance:
            for name, load in sets.items():
                data = load()
                try:
                    prepared = prepare(data)
                except ValueError as error:
                    self._notes.append(f"Left out {name}: {error}".replace(" X ", " it ").replace(" of it at", " at"))
                    advance(steps)
                else:
                    yield name, prepared, advance
        if len(self._notes) == len(sets):
            raise ValueError(f"{arguments.source}: nothing could be studied. {self._notes[0]}")

    def finish(
        self, text: str, header: Sequence[str], rows: Sequence[Sequence[Any]], draw: Callable[[], Any] | None = None
    ) -> Result:
        write_csv(self._table, [header, *rows])
        files = [str(self._table)]
        if draw:
            self._figure.unlink(missing_ok=True)  # one from an earlier run would not match the table
            try:
                require_matplotlib()
            except ModuleNotFoundError as error:
                self._notes.append(f"No figure: {error}")
            else:
                draw().savefig(self._figure)
                files.append(str(self._figure))
        records = [dict(zip(header, row, strict=True)) for row in rows]
        text = "\n\n".join(filter(None, [text, "\n".join(self._notes), f"Wrote {' and '.join(files)}"]))
        return Result(text, {"rows": records, "notes": self._notes, "files": files})
