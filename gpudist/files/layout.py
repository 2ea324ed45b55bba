"""Which column of a text table holds what, from its header and the caller's options."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gpudist.files.table import Row, number_in

Column = str | int  # a heading, a number from 1, or "last"

LABEL_HEADINGS = frozenset(("class", "classes", "label", "labels", "target", "class_label"))
INDEX_HEADINGS = frozenset(("", "index", "unnamed:_0", "unnamed:_0.1"))
TIME_HEADINGS = frozenset(("date", "datetime", "ds", "step", "t", "time", "time_step", "timepoint", "timestamp"))
ID_HEADINGS = re.compile(r"(.+_)?id|case|instance|series")
CHANNEL_STEMS = frozenset(("ch", "channel", "dim", "feature", "value", "var"))
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A run of numbers this long, such as 1990, 1991, ..., is more likely headings or times than a series.
SUSPICIOUS_COUNT = 5


class Choices(NamedTuple):
    """What the caller has said about the columns."""

    labelled: bool | None = None
    label_column: Column | None = None
    id_column: Column | None = None
    time_column: Column | None = None
    columns: Sequence[Column] | None = None
    by_column: bool | None = None


class Layout(NamedTuple):
    """Positions of columns, from 0."""

    kind: Literal["wide", "long", "by column"]  # a row is a series, a step of one, or a step of all
    label: int | None
    id: int | None
    time: int | None
    values: list[int] | None  # None for all but those above, however far a row runs
    guessed: bool = False  # only the UCR archive's custom says that the first column holds labels


def keyword(heading: str) -> str:
    """A heading as it is looked up: "Time (s)" gives "time", and "Series ID" gives "series_id"."""
    return "_".join(re.split(r"[(\[]", heading.lower())[0].split())


def position_of(path: Path, column: Column, headings: list[str], width: int) -> int:
    if column in headings:
        return headings.index(str(column))
    if column == "last":
        return width - 1
    if str(column).isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    known = ", ".join([*map(repr, headings[:8]), *["..."] * (len(headings) > 8)]) or f"1 to {width}"
    raise ValueError(f"{path}: has no column {column!r}; it has {known}")


def is_header(row: Row) -> bool:
    """Whether the row can only be column names. A series with mistyped values must not pass for one."""
    first, *rest = cells = [cell.strip().lower() for cell in row.cells]
    if not rest:
        return False
    is_word = [number_in(cell) is None for cell in cells]
    if keyword(rest[-1]) in LABEL_HEADINGS or (is_word[-1] and len(rest) > 2 and _count_up(cells[:-1], 0)):
        return True
    are_words = len(set(rest)) == len(rest) and all(is_word[1:])
    if keyword(first) in LABEL_HEADINGS | INDEX_HEADINGS or ID_HEADINGS.fullmatch(keyword(first)):
        steps = [cell for cell, word in zip(rest, is_word[1:], strict=True) if not word]
        starts = (0, 1, int(steps[0])) if len(steps) > 2 and re.fullmatch("[0-9]{4}", steps[0]) else (0, 1)  # years
        numbered = len(rest) - len(steps) <= 1 + (len(steps) > 2) and any(_count_up(steps, at) for at in starts)
        return are_words or numbered or not LABEL_HEADINGS.isdisjoint(map(keyword, rest))
    return is_word[0] and are_words and len(rest) > 1 and all(cell[0].isalpha() for cell in rest)


def is_header_of_steps(row: Row) -> bool:
    """As `is_header`, where a row is a step and so has no label: then any row of words is one."""
    first, *rest = (cell.strip() for cell in row.cells)
    if first == "" and _count_up(rest, 0):  # pandas, with an index and no names
        return True
    return all(cell == "" or number_in(cell) is None for cell in (first, *rest))


def could_be_column_numbers(first: Row, below: Sequence[Row]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, ..., and writes a point in every float."""
    numbered = _count_up([cell.strip() for cell in first.cells], 0)
    return numbered and bool(below) and all(any("." in cell for cell in row.cells) for row in below)


def rises_evenly(values: np.ndarray) -> bool:
    """Like times, years or wavelengths, and unlike samples."""
    if len(values) < SUSPICIOUS_COUNT or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    return steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02, atol=0)


def doubt_about(first: Row) -> ValueError:
    return first.error(
        f"this could be a header or data. Pass skip_rows={first.line} to ignore it, or "
        f"skip_rows={first.line - 1} to keep it"
    )


def _count_up(cells: list[str], start: int) -> bool:
    return cells == [str(start + step) for step in range(len(cells))]


def layout_of(header: Row | None, first: Row, choices: Choices) -> Layout:
    top = header or first
    headings = [cell.strip() for cell in header.cells] if header else []
    label, id_, time, chosen = _roles(top, headings, choices)
    # Each trip through pandas adds a row index.
    indices = range(len(list(takewhile(INDEX_HEADINGS.__contains__, map(keyword, headings)))))
    index = 0 if indices and 0 not in (label, id_, time, *chosen) else None
    others = [at for at in range(len(top.cells)) if at not in (label, id_, time, *indices)]
    if choices.labelled is False and label is not None:
        raise top.error(f"column {label + 1} is headed {headings[label]!r}, so it is no sample; drop labelled=False")
    if choices.by_column:
        if label is not None or id_ is not None:
            raise top.error("by_column=True takes a column for each series, and none of labels or ids")
        return Layout("by column", None, None, time, chosen or others)

    asked_long = choices.id_column is not None or choices.time_column is not None
    if choices.by_column is None and id_ is None and (time is not None or (index == 0 and _DATE.match(first.cell(0)))):
        raise top.error(
            "the rows have times. Pass by_column=True if each column is a series, by_column=False if each row is, "
            f"or id_column={(headings[others[0]] if headings and others else 1)!r} or the like for a long table"
        )
    if id_ is not None and (asked_long or (time is not None and choices.by_column is None)):
        if not asked_long and _numbered([keyword(headings[at]) for at in chosen or others]):
            raise top.error(
                f"each row could be one series or one step. Pass id_column={headings[id_]!r} if rows are steps, "
                "or by_column=False if they are series"
            )
        if choices.labelled and label is None:
            raise top.error("no column is known to hold the labels; pass label_column='last' or the like")
        return Layout("long", label, id_, time, chosen or others)

    guessed = False
    if label is None and choices.labelled is not False and others and others[0] not in chosen:
        like_samples = len(others) > 1 and bool(header) and len({_stem(headings[at]) for at in others[:2]}) == 1
        if choices.labelled or not (like_samples or id_ is not None):
            label, guessed = others.pop(0), not choices.labelled
    if header and not chosen:
        names = [headings[at] for at in others]
        for odd in unlike_the_samples(names)[:1]:
            raise header.error(
                f"the column {odd!r} is not headed like the samples. "
                f"Pass label_column={odd!r} if it holds the labels, or else remove or rename it"
            )
        _check_order(header, names)
        if guessed and number_in(first.cell(label or 0)) is not None and not all(map(ends_in_digit, names)):
            raise header.error(
                f"the column {headings[label or 0]!r} could hold labels or samples. Pass labelled=True or "
                "labelled=False; by_column=True if each column is a series; or id_column=1 for a long table"
            )
    return Layout("wide", label, index if id_ is None else id_, None, chosen or (others if header else None), guessed)


def _roles(top: Row, headings: list[str], choices: Choices) -> tuple[int | None, int | None, int | None, list[int]]:
    """The columns of labels, ids and times, as given or as headed, and the values if they are given."""
    label, id_, time = (
        None if column is None else position_of(top.path, column, headings, len(top.cells))
        for column in (choices.label_column, choices.id_column, choices.time_column)
    )
    chosen = [position_of(top.path, column, headings, len(top.cells)) for column in choices.columns or ()]
    if len(taken := [at for at in (label, id_, time, *chosen) if at is not None]) > len(set(taken)):
        raise ValueError(f"{top.path}: one column is named for two purposes")

    def headed(role: str, given: int | None, fits: Callable[[str], object]) -> int | None:
        found = [at for at, heading in enumerate(headings) if at not in taken and fits(keyword(heading))]
        if given is None and len(found) > 1:
            names = " and ".join(repr(headings[at]) for at in found[:2])
            raise top.error(f"{names} could both be the {role} column; pass {role}_column={headings[found[0]]!r}")
        return found[0] if given is None and found else given

    return (
        headed("label", label, LABEL_HEADINGS.__contains__),
        headed("id", id_, ID_HEADINGS.fullmatch),
        headed("time", time, TIME_HEADINGS.__contains__),
        chosen,
    )


def ends_in_digit(heading: str) -> bool:
    return keyword(heading)[-1:].isdigit()


def unlike_the_samples(names: list[str]) -> list[str]:
    """Among x0, x1, x2, a column y is no sample."""
    stems = Counter(_stem(name) for name in names if name[-1:].isdigit())
    for stem, count in stems.most_common(1):
        if count > max(2, len(names) / 2):
            return [name for name in names if not name[-1:].isdigit() and name != stem]
    return []


def _check_order(header: Row, names: list[str]) -> None:
    """Sorting columns by name gives t0, t1, t10, t2."""
    steps = [re.fullmatch(r"([^\d-]*)([0-9]{1,18})", name) for name in names]
    if len({step and step[1] for step in steps}) == 1 and all(steps):
        numbers = [int(step[2]) for step in steps if step]
        if numbers != sorted(numbers):
            at = next(at for at in range(1, len(numbers)) if numbers[at] < numbers[at - 1])
            raise header.error(
                f"the column {names[at]!r} comes after {names[at - 1]!r}. Put the samples in order of time, "
                f"or if they are, pass skip_rows={header.line}"
            )


def _stem(name: str) -> str:
    return name.rstrip(string.digits + "_.:")


def _numbered(names: list[str]) -> bool:
    """Whether headings run like the samples of a series: h0, h1, h2."""
    stems = set(map(_stem, names))
    return len(names) >= SUSPICIOUS_COUNT and len(stems) == 1 and not stems & CHANNEL_STEMS
