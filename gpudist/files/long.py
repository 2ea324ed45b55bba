"""Long tables: a row is one step of one series."""

import sys
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from gpudist.files.contents import Contents, Loaded
from gpudist.files.labels import Label, label_in
from gpudist.files.layout import Choices, Layout, doubt_about, rises_evenly
from gpudist.files.table import NumberReader, Row, number_in, refuse_skipped_lines

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_long(table: Any, *, id: Hashable, time: Hashable = None, values: Any = None, label: Hashable = None) -> Loaded:
    """The series of a DataFrame, or a dict of columns, that has a row for each step of each series.

    The keywords name columns. `values` is one or a list, by default all the others. Series come in the order in which
    their ids first appear, which `.ids` gives. Steps are in order of `time`, or without it in the order of the rows.

    >>> found = from_long({"who": ["b", "a", "b"], "day": [2, 1, 1], "kg": [61, 80, 60]}, id="who", time="day")
    >>> found.ids.tolist(), found.series
    (['b', 'a'], [array([60., 61.]), array([80.])])
    """
    if not hasattr(table, "columns") and not isinstance(table, dict):
        raise TypeError(f"from_long takes a DataFrame or a dict of columns, not {type(table).__name__}")
    headings = list(getattr(table, "columns", table))
    keys = [name for name in (id, time, label) if name is not None]
    if values is None:
        values = [name for name in headings if name not in keys]
    is_one = (
        isinstance(values, str) or not isinstance(values, Iterable) or (type(values) is tuple and values in headings)
    )
    values = [values] if is_one else list(values)
    for name in (id, *keys, *values):
        if headings.count(name) != 1:
            raise ValueError(f"the table needs one column {name!r}, but has {headings}; reset_index() frees an index")
    if not values or len({len(table[name]) for name in keys + values}) > 1 or not len(table[id]):
        raise ValueError("the table needs a column of values, and the same number of rows, above 0, in each column")

    ids, times, labels = (None if name is None else _key_column(table, name) for name in (id, time, label))
    if times is not None and times.dtype.kind in "OSUT" and isinstance(times[0], str | bytes):
        raise TypeError(f"column {time!r} holds text, which would sort wrongly; convert it to numbers or dates")
    channels = np.stack([_number_column(table, name) for name in values], axis=1)
    return _grouped(np.asarray(ids), times, channels, labels, lambda row: f"row {row}").loaded("the table")


def _key_column(table: Any, name: Hashable) -> np.ndarray:
    column, pandas = np.asarray(table[name]), sys.modules.get("pandas")
    for row in np.flatnonzero(pandas.isna(column) if pandas else [item is None or item != item for item in column])[:1]:
        raise ValueError(f"column {name!r} has no value in row {row}")
    return column


def _number_column(table: Any, name: Hashable) -> np.ndarray:
    column = np.asarray(table[name])
    if column.dtype.kind not in "fiub":
        raise TypeError(f"column {name!r} holds {column.dtype}, not numbers; choose the channels with values=[...]")
    return column.astype(np.float32 if column.dtype == np.float32 else np.float64, copy=False)


def read_long(header: Row | None, rows: Iterable[Row], layout: Layout, choices: Choices) -> Contents:
    numbers, ids, times, labels, lines, values = NumberReader(), [], [], [], array("q"), array("d")
    positions, top, kinds = layout.values or [], header, set()
    for row in rows:
        top = top or row
        if header and row.cells == header.cells:
            raise row.error("the header is repeated; delete this line")
        row.check_width(top)
        ids.append("all" if layout.id is None else sys.intern(row.cell(layout.id)))
        if not ids[-1] or not positions:
            raise row.error("the id is missing" if positions else "no column is left to hold the values")
        if layout.time is not None:
            kind, time = time_in(row, layout.time, numbers)
            times.append(time)
            kinds.add(kind)
            if len(kinds) > 1:
                raise row.error(f"the times are a mix of {' and '.join(sorted(kinds))}")
        if layout.label is not None:
            labels.append(label_in(row.cell(layout.label), row))
        values.frombytes(numbers.read(row, positions).tobytes())
        lines.append(row.line)
    numbers.check_decimal_mark()
    if layout.id is None and layout.time is None:
        refuse_skipped_lines(row.path, lines)
    channels = np.array(values).reshape(len(ids), -1)
    contents = _grouped(
        np.array(ids), _or_none(times), channels, _or_none(labels), lambda at: f"{row.path}, line {lines[at]}"
    )
    longest = max(contents.series, key=len)
    # Times under a heading such as "day" or "frame" would otherwise become a channel.
    if layout.time is None and not choices.columns and longest.ndim == 2 and rises_evenly(longest[:, 0]):
        raise (top or row).error(
            f"column {positions[0] + 1} rises evenly, like times. Pass time_column={positions[0] + 1} if it holds "
            "them, or else name the columns of values"
        )
    return contents


def read_by_column(
    header: Row | None, rows: Iterator[Row], layout: Layout, choices: Choices, *, top_is_settled: bool
) -> Contents:
    """A column for each series, which reads as the channels of a single one."""
    first = next(rows)
    (steps,) = read_long(header, chain([first], rows), layout, choices).series
    series = np.ascontiguousarray(steps.reshape(len(steps), -1).T)
    if not top_is_settled and rises_evenly(series[:, 0]):
        raise doubt_about(first)
    return Contents(series, ids=[header.cell(position) for position in layout.values or ()] if header else [])


def _or_none(column: Sequence[Label]) -> np.ndarray | None:
    return np.array(column) if column else None


def time_in(row: Row, position: int, numbers: NumberReader) -> tuple[str, float]:
    """What kind of time a cell holds, and a number that sorts like it."""
    text = row.cell(position)
    if text.isdecimal() and len(text) < 20:  # float64 would merge nanoseconds
        return "numbers", int(text)
    if number_in(text) is not None:
        if np.isnan(time := numbers.read(row, [position])[0]):
            raise row.error("the time is missing")
        return "numbers", time
    try:
        return _date_in(text)
    except ValueError:
        raise row.error(f"the time {text!r} is neither a number nor a date written like 2024-01-31 13:00") from None


@lru_cache(maxsize=2**16)  # series tend to share their times
def _date_in(text: str) -> tuple[str, int]:
    moment = datetime.fromisoformat(text)
    kind = "dates with a time zone" if moment.tzinfo else "dates with no time zone"
    return kind, (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _grouped(
    ids: np.ndarray,
    times: np.ndarray | None,
    values: np.ndarray,
    labels: np.ndarray | None,
    place: Callable[[int], str],
) -> Contents:
    """`values` is (rows, channels), and `place` names a row for messages."""
    numbering: dict[Any, int] = {}
    owners = np.fromiter((numbering.setdefault(name, len(numbering)) for name in ids.tolist()), np.int64, len(ids))
    order = np.argsort(owners, kind="stable") if times is None else np.lexsort((times, owners))
    before, after = order[:-1], order[1:]
    continues = owners[before] == owners[after]
    if times is not None:
        for row in after[continues & (times[before] == times[after])][:1]:
            raise ValueError(f"{place(row)}: its series already has a row with this time")
    if labels is not None:
        for row in after[continues & (labels[before] != labels[after])][:1]:
            raise ValueError(f"{place(row)}: series {str(ids[row])!r} has another label on other rows")
    starts = np.append(0, np.flatnonzero(~continues) + 1)
    series = np.split(values[order, 0] if values.shape[1] == 1 else values[order], starts[1:])
    # A long table needs no padding, so NaN in it is a missing value.
    return Contents(series, () if labels is None else labels[order[starts]], ids[order[starts]], padded=False)
