"""Delimited text: lines into cells, and cells into numbers."""

import csv
import re
import reprlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np

# In order of preference: a comma beside tabs or semicolons is a decimal mark.
SEPARATORS = "\t;, "
MISSING = frozenset(("", "?", "na", "n/a", "#n/a"))
THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")
_COMMENT_OR_BLANK = re.compile(r"# |#?\s*$")
_TOP_ROWS = 20  # titles, the header and the first data are looked for among these


class Row(NamedTuple):
    path: Path
    line: int  # from 1, as editors count
    cells: list[str]  # up to the last that holds anything
    width: int = 0  # with the empty cells after that
    comment: bool = False  # above the table, after a "# " that the cells leave out

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.line}: {cause}")

    def check_width(self, top: "Row") -> None:
        """Empty cells at the end of either row may be missing values, or only trailing separators."""
        if len(self.cells) > top.width or self.width < len(top.cells):
            raise self.error(f"has {len(self.cells)} columns, but line {top.line} has {len(top.cells)}")

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


def lines_of(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.readlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def rows_of(path: Path, skip_rows: int) -> Iterator[Row]:
    """The lines that hold anything, split at the separator that most of them use."""
    lines = lines_of(path)[skip_rows:]
    comments = next((at for at, line in enumerate(lines) if not _COMMENT_OR_BLANK.match(line)), len(lines))
    # A tie goes to the first seen, and titles are at the top.
    separator = mode([mark for line in reversed(lines[comments:]) if (mark := _separator_of(line))] or SEPARATORS)
    for number, line in enumerate(lines, skip_rows + 1):
        comment = number - skip_rows <= comments
        text = (line.lstrip("# ") if comment else line).rstrip("\n " if separator == "\t" else None)
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=not comment))
        except csv.Error as error:
            raise Row(path, number, []).error(f"cannot split it into columns; check its quotes ({error})") from None
        width = len(cells)
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(path, number, cells, width, comment)


def _separator_of(line: str) -> str | None:
    unquoted = re.sub('"[^"]*"', "text", line).strip()
    return next((mark for mark in SEPARATORS if mark in unquoted), None)


def split_header(rows: Iterator[Row], is_header: Callable[[Row], bool]) -> tuple[Row | None, Iterator[Row]]:
    """The header, if there is one, and the rows of data. Titles above them are dropped."""
    comment: Row | None = None
    top: list[Row] = []
    for row in rows:
        if not row.comment:
            # numpy.savetxt writes its header as a comment.
            top = [row]
            if comment and len(comment.cells) == row.width and is_header(comment) and not is_header(row):
                top.insert(0, comment)
            break
        comment = row
    top += islice(rows, _TOP_ROWS)
    while len(top) > 1 and _is_title(top[0], top[1:], is_header):
        top.pop(0)
    header = top.pop(0) if top and is_header(top[0]) else None
    return header, chain(top, rows)


def _is_title(row: Row, below: list[Row], is_header: Callable[[Row], bool]) -> bool:
    """Whether a line is prose that cannot be a damaged series, or the header."""
    if any(other.cell(0) == row.cell(0) for other in below):  # a label
        return False
    first, *rest = (number_in(cell) is not None for cell in row.cells)
    if first:
        return False
    if any(is_header(other) and len(other.cells) > max(2, len(row.cells)) for other in below[:3]):
        return sum(rest) <= 1  # such as "Year:,2024"
    if not rest:
        return max(len(other.cells) for other in below) > 1 or is_header(below[0])
    return not any(rest) and len(row.cells) < min(len(other.cells) for other in below[-3:])


def refuse_skipped_lines(path: Path, lines: Sequence[int]) -> None:
    """Where only its place gives a row's time, an empty line would shift all that follows."""
    spacing = min((line - above for above, line in pairwise(lines)), default=1)
    for above, line in pairwise(lines):
        if line - above != spacing:
            raise Row(path, line, []).error(
                "follows an empty line, which may be a missing sample; fill it or delete it"
            )


def plain(number: str) -> str:
    return number.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def number_in(cell: str) -> float | None:
    if "_" in cell:  # Python would read 1_2 as 12
        return None
    try:
        return np.nan if cell.strip().lower() in MISSING else float(plain(cell))
    except ValueError:
        return None


class NumberReader:
    """Reads one file's numbers. A comma is the decimal mark only if the file as a whole leaves no doubt."""

    def __init__(self) -> None:
        self._point_line: int | None = None
        self._first_comma: tuple[Row, str] | None = None
        self._comma_is_decimal = False

    def read(self, row: Row, positions: Sequence[int], advice: str = "") -> np.ndarray:
        """Some of a row's cells, with NaN for missing ones. `advice` is for a row that is mostly not numbers."""
        width = len(row.cells)
        cells = [row.cells[position] if position < width else "" for position in positions]
        text = "".join(cells)
        if "." in text and self._point_line is None:
            self._point_line = row.line
        if "," in text:
            self._first_comma = self._first_comma or (row, next(cell for cell in cells if "," in cell))
            if not self._comma_is_decimal:
                self._comma_is_decimal = any("," in cell and not THOUSANDS.fullmatch(cell) for cell in cells)
        if "_" not in text:
            try:
                return np.array(cells, dtype=np.float64)
            except ValueError:
                pass
        numbers = [number_in(cell) for cell in cells]
        if None in numbers:
            column = positions[numbers.index(None)]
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
