"""Which column of a text table holds what, from its header and the caller's options."""

import re
import string
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gpudist.files.table import Row, number_in

Column = str | int  # a heading, a number from 1, or "last"

LABEL_HEADINGS = frozenset(("class", "classes", "label", "labels", "target", "class_label"))
INDEX_HEADINGS = frozenset(("", "index", "unnamed:_0"))
TIME_HEADINGS = frozenset(("date", "datetime", "ds", "step", "t", "time", "time_step", "timepoint", "timestamp"))
ID_HEADINGS = re.compile(r"(.+_)?id|case|instance|series")
CHANNEL_STEMS = frozenset(("ch", "channel", "dim", "feature", "value", "var"))
# A run of numbers this long, such as 1990, 1991, ..., is more likely headings or times than a series.
SUSPICIOUS_COUNT = 5


class Choices(NamedTuple):
    """What the caller has said about the columns."""

    labelled: bool | None = None
    label_column: Column | None = None
    id_column: Column | None = None
    time_column: Column | None = None
    columns: Sequence[Column] | None = None


class Layout(NamedTuple):
    """Positions of columns, from 0."""

    long: bool  # a row is one step of a series, not a whole one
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
    first, *rest = (cell.strip().lower() for cell in row.cells)
    if rest and keyword(rest[-1]) in LABEL_HEADINGS:
        return True
    if not rest or (first and number_in(first) is not None):
        return False
    are_names = len(set(rest)) == len(rest) and all(cell[:1].isalpha() and number_in(cell) is None for cell in rest)
    if keyword(first) not in LABEL_HEADINGS | INDEX_HEADINGS and not ID_HEADINGS.fullmatch(keyword(first)):
        return are_names and len(rest) > 1
    are_numbered = rest in ([str(start + step) for step in range(len(rest))] for start in (0, 1))
    return are_names or are_numbered or not LABEL_HEADINGS.isdisjoint(map(keyword, rest))


def layout_of(header: Row | None, first: Row, choices: Choices) -> Layout:
    headings = [cell.strip() for cell in header.cells] if header else []
    top, keywords = header or first, list(map(keyword, headings))
    width = len(top.cells)
    label, id_, time = (
        None if column is None else position_of(top.path, column, headings, width)
        for column in (choices.label_column, choices.id_column, choices.time_column)
    )
    chosen = [position_of(top.path, column, headings, width) for column in choices.columns or ()]
    if len(taken := [at for at in (label, id_, time, *chosen) if at is not None]) > len(set(taken)):
        raise ValueError(f"{top.path}: one column is named for two purposes")
    free = {at: name for at, name in enumerate(keywords) if at not in taken}

    def headed(option: str, given: int | None, found: list[int]) -> int | None:
        if given is None and len(found) > 1:
            names = " and ".join(repr(headings[at]) for at in found[:2])
            raise top.error(f"{names} could both be the {option} column; pass {option}_column={headings[found[0]]!r}")
        return found[0] if given is None and found else given

    asked_long = id_ is not None or time is not None
    label = headed("label", label, [at for at, name in free.items() if name in LABEL_HEADINGS])
    id_ = headed("id", id_, [at for at, name in free.items() if ID_HEADINGS.fullmatch(name)])
    time = headed("time", time, [at for at, name in free.items() if name in TIME_HEADINGS])
    index = 0 if free.get(0) in INDEX_HEADINGS else None
    others = [at for at in range(width) if at not in (label, id_, time, index)]
    if choices.labelled is False and label is not None:
        raise top.error(f"column {label + 1} is headed {headings[label]!r}, so it is no sample; drop labelled=False")

    if asked_long or (time is not None and not chosen) or (time is not None and id_ is not None):
        if id_ is None:
            raise top.error(
                "with a column of times this is a long table, but no column is known to name each row's series; "
                f"pass id_column={(headings[others[0]] if headings and others else 1)!r} or the like"
            )
        if not asked_long and _numbered([keywords[at] for at in chosen or others]):
            raise top.error(
                f"each row could be one series or one step. Pass id_column={headings[id_]!r} if rows are steps; "
                f"if they are series, remove the column {headings[time or 0]!r}"
            )
        if choices.labelled and label is None:
            raise top.error("no column is known to hold the labels; pass label_column='last' or the like")
        return Layout(True, label, id_, time, chosen or others)

    guessed = False
    if label is None and choices.labelled is not False and others and others[0] not in chosen:
        like_samples = len(others) > 1 and bool(header) and len({_stem(keywords[at]) for at in others[:2]}) == 1
        if choices.labelled or not (like_samples or id_ is not None):
            label, guessed = others.pop(0), not choices.labelled
    return Layout(False, label, index if id_ is None else id_, None, chosen or (others if header else None), guessed)


def _stem(name: str) -> str:
    return name.rstrip(string.digits + "_.:")


def _numbered(names: list[str]) -> bool:
    """Whether headings run like the samples of a series: h0, h1, h2."""
    stems = set(map(_stem, names))
    return len(names) >= SUSPICIOUS_COUNT and len(stems) == 1 and not stems & CHANNEL_STEMS
