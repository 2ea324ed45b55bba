"""Files that hold one series: a column, a row, a column for each channel, or a .npy array."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpudist.files import READERS, check_supported, load
from gpudist.files.layout import (
    INDEX_HEADINGS,
    TIME_HEADINGS,
    could_be_column_numbers,
    doubt_about,
    is_header_of_steps,
    keyword,
    position_of,
    rises_evenly,
)
from gpudist.files.npy import read_array
from gpudist.files.table import NumberReader, refuse_skipped_lines, rows_of, split_header
from gpudist.files.wide import SUMMARY_LABELS

_NOT_CHANNELS = INDEX_HEADINGS | TIME_HEADINGS


class Single(NamedTuple):
    values: np.ndarray  # (time,) or as the file lays it out
    ignored: Sequence[str] = ()  # the headings of columns of times, which are no channels
    channels: Sequence[str] = ()  # the other headings, unless the caller chose the columns

    def ordered_like(self, other: "Single") -> "Single":
        """With its channels in the other's order, if the two have the same headings."""
        own, wanted = ([" ".join(heading.lower().split()) for heading in file.channels] for file in (self, other))
        if own == wanted or sorted(own) != sorted(wanted) or len(set(own)) < len(own):
            return self
        return self._replace(values=self.values[..., list(map(own.index, wanted))], channels=other.channels)


def read_single(
    path: Path, skip_rows: int | None = None, columns: Sequence[str] | None = None, *, keep_gaps: bool = False
) -> Single:
    """`columns` picks a text file's channels, by heading or by number from 1. Gaps are refused by line, or kept."""
    check_supported(path)
    if path.suffix.lower() not in READERS:
        single = _read_text(path, skip_rows, columns, keep_gaps)
    elif columns:
        raise ValueError(f"{path}: --columns applies only to text files")
    else:
        values = read_array(path) if path.suffix.lower() == ".npy" else _only_series(path)
        if values.ndim == 3 and len(values) == 1:
            values = values[0]
        if values.ndim not in (1, 2) or values.size == 0:
            raise ValueError(f"{path}: has shape {values.shape}; expected one series, (time,) or (time, channels)")
        single = Single(values)
    return single._replace(values=single.values.reshape(-1)) if 1 in single.values.shape else single


def _only_series(path: Path) -> np.ndarray:
    series = load(path).series
    if len(series) > 1:
        raise ValueError(f"{path}: holds {len(series):,} series, where one belongs")
    return series[0]


def _read_text(path: Path, skip_rows: int | None, columns: Sequence[str] | None, keep_gaps: bool) -> Single:
    header, data = split_header(rows_of(path, skip_rows or 0), is_header_of_steps)
    rows = list(data)
    if not rows:
        raise ValueError(f"{path}: holds no values")
    for row in rows:
        row.check_width(header or rows[0])
    refuse_skipped_lines(path, [row.line for row in rows])
    width = max(len(row.cells) for row in (header or rows[0], *rows))
    headings = [cell.strip() for cell in header.cells] if header else []
    times = [] if columns else [at for at, heading in enumerate(headings) if keyword(heading) in _NOT_CHANNELS]
    if len(times) == width:
        times = []
    chosen = [position_of(path, name, headings, width) for name in columns or ()]
    chosen = chosen or [at for at in range(width) if at not in times]

    if keyword(label := rows[-1].cells[0]) in SUMMARY_LABELS:
        raise rows[-1].error(f"{label.strip()!r} looks like a summary rather than a sample; delete the line")
    numbers = NumberReader()
    advice = f". Pick columns with --columns, or if this is a title pass skip_rows={rows[0].line}"
    values = np.array([numbers.read(row, chosen, advice if row is rows[0] else "") for row in rows])
    for step, channel in np.argwhere(np.isinf(values) if keep_gaps else ~np.isfinite(values))[:1]:
        cause = "infinite" if np.isinf(values[step, channel]) else "missing; fill gaps with --fill-gaps"
        raise rows[step].error(f"column {chosen[channel] + 1} is {cause}")
    numbers.check_decimal_mark()
    if skip_rows is None and not header and could_be_column_numbers(rows[0], rows[1:]):
        raise doubt_about(rows[0])
    if not columns and not times and len(chosen) > 1 and rises_evenly(values[:, 0]):
        raise ValueError(f"{path}: column 1 rises evenly, like times. Name the channels, as in --columns 2")
    channels = [] if columns else [heading for at, heading in enumerate(headings) if at not in times]
    return Single(values, [headings[at] for at in times], channels)
