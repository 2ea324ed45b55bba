"""What the studies of Ding et al. share: their arguments, their data sets, and their files."""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gpudist.cli.inputs import add_file_options, read
from gpudist.cli.result import Result
from gpudist.core.scalars import whole_number
from gpudist.datasets import Dataset
from gpudist.files.output import check_destination, inert, write_table
from gpudist.plots import require_matplotlib
from gpudist.runtime.progress import progress_bar
from gpudist.study.sets import find_sets

Prepared = TypeVar("Prepared")
Advance = Callable[[float], None]
Table = Sequence[Sequence[Any]]  # the header, then the rows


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
        add_file_options(parser, needs_labels=True, normalizes=False)
    add("-o", "--output", type=Path, metavar="FOLDER", required=True, help="for the results")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: on a terminal")


class StudyReport:
    """Made before the work, so that a folder that cannot be written is found at once."""

    def __init__(self, arguments: argparse.Namespace, *tables: str, figure: str = "") -> None:
        self.seed, self.notes = whole_number("--seed", arguments.seed, least=0), list[str]()
        self._arguments, self._tables, self._figure = arguments, tables, figure
        self._sets, self._read = {}, dict[str, str]()
        if "source" in arguments:
            self._sets = find_sets(arguments.source, arguments.sets, lambda path: read(path, arguments))
        arguments.output.mkdir(parents=True, exist_ok=True)
        for name in tables:
            check_destination(arguments.output / name, [arguments.source] if self._sets else [])

    def note(self, subject: str, refusal: object) -> None:
        """The calls speak of X, which means nothing on the command line."""
        self.notes.append(f"{subject}: " + re.sub(r"\bX\b", "it", re.sub(r" of X\b", "", str(refusal))))

    def each_set(
        self, prepare: Callable[[str, Dataset], Prepared], steps: int, unit: str
    ) -> Iterator[tuple[str, Prepared, Advance]]:
        """Notes and leaves out a set that `prepare` refuses, since it should not end a run over a whole archive."""
        with progress_bar(self._arguments.progress, len(self._sets) * steps, unit) as advance:
            for name, load in self._sets.items():
                data = load()
                self._read[name] = data.describe()
                try:
                    prepared = prepare(name, data)
                except ValueError as error:
                    self.note(f"Left out {name}", error)
                    advance(steps)
                else:
                    yield name, prepared, advance

    def require(self, any_result: object) -> None:
        if not any_result:
            raise ValueError(f"{self._arguments.source}: nothing could be studied. {self.notes[0]}")

    def finish(
        self,
        text: str,
        *tables: Table,
        draw: Callable[[], Any] | None = None,
        fields: dict[str, Any] | None = None,
    ) -> Result:
        """`fields` are for --json, and by default hold the rows of the first table."""
        output, names = self._arguments.output, list(self._tables)
        for name, table in zip(names, tables, strict=True):
            write_table(output / name, (map(_cell, row) for row in table))
        if self._figure:
            (output / self._figure).unlink(missing_ok=True)  # one from an earlier run would not match the tables
        if draw:
            try:
                require_matplotlib()
            except ModuleNotFoundError as error:
                self.note("No figure", error)
            else:
                draw().savefig(output / self._figure)
                names.append(self._figure)
        header, *rows = tables[0]
        fields = fields or {"rows": [dict(zip(header, row, strict=True)) for row in rows]}
        read = [f"{name}: {description}" for name, description in self._read.items()]
        parts = [text, "\n".join(read), "\n".join(self.notes), f"Wrote {', '.join(names)} in {output}"]
        fields = {**fields, "read": read, "notes": self.notes, "files": [str(output / name) for name in names]}
        return Result("\n\n".join(filter(None, parts)), fields)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    return float(f"{value:.6g}") if isinstance(value, float) else value
