"""Delimited text: lines into cells, and cells into numbers."""

import csv
import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

# In order of preference: a comma beside tabs or semicolons is a decimal mark.
SEPARATORS = "\t;, "
MISSING = frozenset(("", "?", "na", "n/a", "#n/a"))
THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")


class Row(NamedTuple):
    path: Path
    line: int  # from 1, as editors count
    cells: list[str]

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {cause}")


def rows_of(path: Path, skip_rows: int) -> Iterator[Row]:
    """The lines that hold anything, split at the separator that most of them use."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = file.readlines()[skip_rows:]
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    # A tie goes to the first seen, and titles are at the top.
    separator = mode([mark for line in reversed(lines) if (mark := _separator_of(line))] or SEPARATORS)
    for number, line in enumerate(lines, skip_rows + 1):
        try:
            cells = next(csv.reader([line.rstrip()], delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise Row(path, number, []).error(f"cannot split it into columns; check its quotes ({error})") from None
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(path, number, cells)


def _separator_of(line: str) -> str | None:
    unquoted = re.sub('"[^"]*"', "text", line).strip()
    return next((mark for mark in SEPARATORS if mark in unquoted), None)


def number_in(cell: str) -> float | None:
    try:
        return np.nan if cell.strip().lower() in MISSING else float(cell.replace(",", "."))
    except ValueError:
        return None


class NumberReader:
    """Reads one file's numbers. A comma is the decimal mark only if the file as a whole leaves no doubt."""

    def __init__(self) -> None:
        self._point_line: int | None = None
        self._first_comma: tuple[Row, str] | None = None
        self._comma_is_decimal = False

    def read(self, row: Row, start: int, advice: str = "") -> np.ndarray:
        """The cells from `start` on, with NaN for missing ones. `advice` is for a row that is mostly not numbers."""
        cells = row.cells[start:]
        text = "".join(cells)
        if "." in text and self._point_line is None:
            self._point_line = row.line
        if "," in text:
            self._first_comma = self._first_comma or (row, next(cell for cell in cells if "," in cell))
            if not self._comma_is_decimal:
                self._comma_is_decimal = any("," in cell and not THOUSANDS.fullmatch(cell) for cell in cells)
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            numbers = [number_in(cell) for cell in cells]
        if None in numbers:
            column = start + numbers.index(None)
            if 2 * numbers.count(None) < len(cells):
                advice = ""  # a mistyped series, which must not be skipped
            raise row.error(f"{reprlib.repr(row.cells[column])} in column {column + 1} is not a number{advice}")
        return np.array(numbers)

    def check_decimal_mark(self) -> None:
        if self._first_comma is None:
            return
        row, cell = self._first_comma
        fix = "write numbers with a decimal point and no thousands separator"
        if self._point_line is not None:
            raise row.error(f"{cell!r} has a comma, but line {self._point_line} has a point; {fix}")
        if not self._comma_is_decimal:
            raise row.error(f"the comma in {cell!r} could mark decimals or thousands; {fix}")
