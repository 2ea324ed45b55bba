"""The UCR archive's text files, of any vintage: one series a line, its class label first."""

import math
import reprlib
import string
import unicodedata
from decimal import Decimal
from itertools import chain
from pathlib import Path

import numpy as np

from gpudist.datasets import Dataset
from gpudist.files.padding import collected, without_padding
from gpudist.files.table import NumberReader, Row, number_in, rows_of

LABEL_HEADINGS = frozenset(("class", "classes", "label", "labels", "target"))
INDEX_HEADINGS = frozenset(("", "index", "unnamed: 0"))
SUMMARY_LABELS = frozenset(("total", "totals", "sum"))
# A first row that counts 1990, 1991, ... this far is more likely a header than a series.
SUSPICIOUS_COUNT = 5


def read_ucr(path: Path, labelled: bool, skip_rows: int | None) -> Dataset:
    rows = rows_of(path, skip_rows or 0)
    first, header = next(rows, None), None
    if first is not None and _is_header(first):
        _check_columns(first, labelled)
        header = first.cells
        first = next(rows, None)
    if first is None:
        raise ValueError(f"{path}: holds no series")

    numbers = NumberReader()
    series, labels = [], []
    for row in chain([first], rows):
        if row.cells == header:
            raise row.error("the header is repeated; delete this line")
        advice = f". If this line is a title or header, pass skip_rows={row.line}" if row is first else ""
        series.append(without_padding(numbers.read(row, int(labelled), advice)))
        if len(series[-1]) == 0:
            raise row.error(f"no values{f' follow {reprlib.repr(row.cells[0])}' if labelled else ''}{advice}")
        if labelled:
            labels.append(_label(row))
    numbers.check_decimal_mark()
    if skip_rows is None and _might_be_header(series, labels):
        raise first.error(
            f"this could be a header or a series. Pass skip_rows={first.line} to ignore it, or skip_rows=0 to keep it"
        )
    if labels and str(labels[-1]).lower() in SUMMARY_LABELS and labels.count(labels[-1]) == 1:
        raise row.error(f"{labels[-1]!r} looks like a summary of the rows above; delete this line or rename its class")
    return Dataset(collected(series), np.array(labels) if labelled else None)


def _is_header(row: Row) -> bool:
    """Whether the row can only be column names. A series with mistyped values must not pass for one."""
    first, *rest = (cell.strip().lower() for cell in row.cells)
    if not rest or (first and number_in(first) is not None):
        return False
    are_names = len(set(rest)) == len(rest) and all(cell[:1].isalpha() and number_in(cell) is None for cell in rest)
    if first not in LABEL_HEADINGS | INDEX_HEADINGS:
        return are_names and len(rest) > 1
    are_numbered = rest in ([str(start + step) for step in range(len(rest))] for start in (0, 1))
    return are_names or are_numbered or not LABEL_HEADINGS.isdisjoint(rest)


def _check_columns(header: Row, labelled: bool) -> None:
    first, *rest = (cell.strip().lower() for cell in header.cells)
    if first in INDEX_HEADINGS:
        raise header.error("the first column is a row index; save the table without it (in pandas, index=False)")
    for column, name in enumerate(rest, 2):
        if name in LABEL_HEADINGS:
            raise header.error(f"column {column} is headed {name!r}, but labels must be in the first column only")
    if not labelled and first in LABEL_HEADINGS:
        raise header.error(f"the first column is headed {first!r}, so it is no sample; drop labelled=False")
    if labelled and first.rstrip(string.digits) == rest[0].rstrip(string.digits):
        raise header.error(
            f"the first column is headed {first!r}, like the samples. "
            f"Pass labelled=False if it is one, or skip_rows={header.line} if it holds labels"
        )


def _label(row: Row) -> int | str:
    """1, 1.0 and 1.0000e+00 all give the integer 1."""
    text = row.cells[0].strip()
    number = number_in(text)
    if number is None:
        if None not in map(number_in, text.split()):
            raise row.error(f"{reprlib.repr(text)} is split by blanks, but other columns are not")
        return unicodedata.normalize("NFC", text)  # An accent can be encoded in two ways.
    if math.isnan(number):
        raise row.error("the label is missing")
    if not number.is_integer():
        raise row.error(
            f"the first column holds {text}, but a label is a whole number or a word. "
            "If the file has no labels, pass labelled=False"
        )
    exact = int(Decimal(text.replace(",", ".")))  # float64 would merge long identifiers
    return exact if abs(exact) < 2**63 else str(exact)


def _might_be_header(series: list[np.ndarray], labels: list[int | str]) -> bool:
    """Whether the first row, though it reads as a series, has the look of column numbers or of a title."""
    if len(series) < 2:
        return False
    values = series[0]
    if not labels or labels[0] == 0:  # pandas names columns 0, 1, 2, ...
        cells = np.append(labels[:1], values)
        return len(cells) >= SUSPICIOUS_COUNT and np.array_equal(cells, np.arange(len(cells)))
    label, *others = labels
    if isinstance(label, int) or label in others:
        return False
    return (
        label.lower() in LABEL_HEADINGS
        or all(isinstance(other, int) for other in others)
        or len(values) == 1 < len(series[-1])
        or (len(values) >= SUSPICIOUS_COUNT and np.array_equal(values, values[0] + np.arange(len(values))))
    )
