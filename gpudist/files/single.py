"""Files that hold one series: a column, a row, a column for each channel, or a .npy array."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpudist.files import READERS, check_supported, load
from gpudist.files.layout import INDEX_HEADINGS, SUSPICIOUS_COUNT, TIME_HEADINGS, keyword, position_of
from gpudist.files.npy import read_array
from gpudist.files.table import NumberReader, Row, number_in, rows_of, split_header

_NOT_CHANNELS = INDEX_HEADINGS | TIME_HEADINGS


class Single(NamedTuple):
    values: np.ndarray  # (time,) or as the file lays it out
    ignored: Sequence[str] = ()  # the headings of columns of times, which are no channels


def read_single(
    path: Path, skip_rows: int | None = None, columns: Sequence[str] | None = None, *, keep_gaps: bool = False
) -> Single:
    """`columns` picks a text file's channels, by heading or by number from 1. Gaps are refused by line, or kept."""
    check_supported(path)
    if path.suffix.lower() not in READERS:
        values, ignored = _read_text(path, skip_rows, columns, keep_gaps)
    elif columns:
        raise ValueError(f"{path}: --columns applies only to text files")
    else:
        values, ignored = read_array(path) if path.suffix.lower() == ".npy" else _only_series(path), []
        if values.ndim == 3 and len(values) == 1:
            values = values[0]
        if values.ndim not in (1, 2) or values.size == 0:
            raise ValueError(f"{path}: has shape {values.shape}; expected one series, (time,) or (time, channels)")
    return Single(values.reshape(-1) if 1 in values.shape else values, ignored)


def _only_series(path: Path) -> np.ndarray:
    series = load(path).series
    if len(series) > 1:
        raise ValueError(f"{path}: holds {len(series):,} series, where one belongs")
    return series[0]


def _read_text(path: Path, skip_rows: int | None, columns: Sequence[str] | None, keep_gaps: bool) -> Single:
    header, data = split_header(rows_of(path, skip_rows or 0), _is_header)
    rows = list(data)
    if not rows:
        raise ValueError(f"{path}: holds no values")
    _check_layout(rows, header or rows[0])
    width = max(len(row.cells) for row in (header or rows[0], *rows))
    headings = [cell.strip() for cell in header.cells] if header else []
    times = [] if columns else [at for at, heading in enumerate(headings) if keyword(heading) in _NOT_CHANNELS]
    if len(times) == width:
        times = []
    chosen = [position_of(path, name, headings, width) for name in columns or ()]
    chosen = chosen or [at for at in range(width) if at not in times]

    numbers = NumberReader()
    advice = f". Pick columns with --columns, or if this is a title pass skip_rows={rows[0].line}"
    values = np.array([numbers.read(row, chosen, advice if row is rows[0] else "") for row in rows])
    for step, channel in np.argwhere(np.isinf(values) if keep_gaps else ~np.isfinite(values))[:1]:
        cause = "infinite" if np.isinf(values[step, channel]) else "missing; fill gaps with --fill-gaps"
        raise rows[step].error(f"column {chosen[channel] + 1} is {cause}")
    numbers.check_decimal_mark()
    if skip_rows is None and not header and _could_be_column_numbers(rows):
        raise rows[0].error(
            f"this could be a header or a sample. Pass skip_rows={rows[0].line} to ignore it, or skip_rows=0 to keep it"
        )
    if not columns and not times and len(chosen) > 1 and _rises_evenly(values[:, 0]):
        raise ValueError(f"{path}: column 1 rises evenly, like times. Name the channels, as in --columns 2")
    return Single(values, [headings[at] for at in times])


def _is_header(row: Row) -> bool:
    first, *rest = (cell.strip() for cell in row.cells)
    if first == "" and rest == [str(at) for at in range(len(rest))]:  # pandas, with an index and no names
        return True
    return all(cell == "" or number_in(cell) is None for cell in (first, *rest))


def _check_layout(rows: list[Row], top: Row) -> None:
    spacing = min((row.line - above.line for above, row in pairwise(rows)), default=1)
    for count, row in enumerate(rows):
        row.check_width(top)
        if row.line != rows[0].line + count * spacing:
            raise row.error("follows an empty line, which may be a missing sample; fill it or delete it")


def _could_be_column_numbers(rows: list[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, ..., and writes a point in every float."""
    first, *rest = rows
    numbered = [cell.strip() for cell in first.cells] == [str(at) for at in range(len(first.cells))]
    return numbered and bool(rest) and all("." in row.cells[0] for row in rest)


def _rises_evenly(column: np.ndarray) -> bool:
    steps = np.diff(column)
    return len(column) >= SUSPICIOUS_COUNT and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0)
