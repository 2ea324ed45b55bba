"""Files that hold one series: a column, a row, a column for each channel, or a .npy array."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpudist.files import check_supported
from gpudist.files.npy import read_array
from gpudist.files.table import NumberReader, Row, number_in, rows_of
from gpudist.files.ucr import INDEX_HEADINGS, SUSPICIOUS_COUNT

TIME_HEADINGS = INDEX_HEADINGS | {"date", "datetime", "time", "timestamp"}


class Single(NamedTuple):
    values: np.ndarray  # (time,) or as the file lays it out
    ignored: Sequence[str] = ()  # the headings of columns of times, which are no channels


def read_single(path: Path, skip_rows: int | None = None, columns: Sequence[str] | None = None) -> Single:
    """`columns` picks a text file's channels, by heading or by number from 1."""
    check_supported(path)
    if path.suffix.lower() != ".npy":
        values, ignored = _read_text(path, skip_rows, columns)
    elif columns:
        raise ValueError(f"{path}: --columns applies only to text files")
    else:
        values, ignored = read_array(path), []
        if values.ndim == 3 and len(values) == 1:
            values = values[0]
        if values.ndim not in (1, 2) or values.size == 0:
            raise ValueError(f"{path}: has shape {values.shape}; expected one series, (time,) or (time, channels)")
    return Single(values.reshape(-1) if 1 in values.shape else values, ignored)


def _read_text(path: Path, skip_rows: int | None, columns: Sequence[str] | None) -> Single:
    rows = list(rows_of(path, skip_rows or 0))
    header = rows.pop(0) if rows and _is_header(rows[0]) else None
    if not rows:
        raise ValueError(f"{path}: holds no values")
    _check_layout(rows, header or rows[0])
    width = len(rows[0].cells)
    headings = [cell.strip() for cell in header.cells] if header else []
    times = [] if columns else [at for at, heading in enumerate(headings) if heading.lower() in TIME_HEADINGS]
    if len(times) == width:
        times = []
    chosen = [_position(path, name, headings, width) for name in columns or ()]
    chosen = chosen or [at for at in range(width) if at not in times]

    numbers = NumberReader()
    values = np.array([_numbers_in(row, chosen, numbers, first=row is rows[0]) for row in rows])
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
    spacing = min((row.line - above.line for above, row in zip(rows, rows[1:], strict=False)), default=1)
    for count, row in enumerate(rows):
        if len(row.cells) != len(top.cells):
            raise row.error(f"has {len(row.cells)} columns, but line {top.line} has {len(top.cells)}")
        if row.line != rows[0].line + count * spacing:
            raise row.error("follows an empty line, which may be a missing sample; fill it or delete it")


def _position(path: Path, name: str, headings: list[str], width: int) -> int:
    if name in headings:
        return headings.index(name)
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    raise ValueError(f"{path}: has no column {name!r}; it has {', '.join(map(repr, headings)) or f'1 to {width}'}")


def _numbers_in(row: Row, chosen: list[int], numbers: NumberReader, *, first: bool) -> np.ndarray:
    cells = ["0"] * len(row.cells)  # the others keep their places, so that errors give the file's column numbers
    for at in chosen:
        cells[at] = row.cells[at]
    advice = f". Pick columns with --columns, or if this is a title pass skip_rows={row.line}" if first else ""
    values = numbers.read(row._replace(cells=cells), 0, advice)[chosen]
    if not (finite := np.isfinite(values)).all():
        raise row.error(f"column {chosen[finite.argmin()] + 1} is missing or infinite; fill gaps first")
    return values


def _could_be_column_numbers(rows: list[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, ..., and writes a point in every float."""
    first, *rest = rows
    numbered = [cell.strip() for cell in first.cells] == [str(at) for at in range(len(first.cells))]
    return numbered and bool(rest) and all("." in row.cells[0] for row in rest)


def _rises_evenly(column: np.ndarray) -> bool:
    steps = np.diff(column)
    return len(column) >= SUSPICIOUS_COUNT and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0)
