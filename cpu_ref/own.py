"""A user's own measure: its rule is called for each cell of the table, in plain Python."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from cpu_ref import tables
from cpu_ref.arithmetic import Number, Vocabulary
from cpu_ref.windows import Window


class Rule(NamedTuple):
    """What `gpudist.define` was given, and a value for each of the rule's options."""

    cell: Callable[..., Any]  # takes (x, y, diag, up, left, **options)
    options: Mapping[str, Any]  # numbers and switches
    finish: Callable[..., Any] | None  # takes (last cell, n, m)
    leading_gaps: bool


class Point(list[Number]):
    """A point's channels."""

    previous: list[Number]  # the point before it, or zeros at the start
    position: Number


def distance(x: ndarray, y: ndarray, rule: Rule, window: Window, dtype: np.dtype) -> float:
    """The distance between two (time, channels) series. The rule must call the functions of `Vocabulary(dtype)`."""
    value_of = Vocabulary(dtype).value

    def number(value: float) -> Number:
        return Number(dtype.type(value))

    def points(series: ndarray) -> list[Point]:
        found = [Point(map(number, channels)) for channels in series]
        for position, point in enumerate(found):
            point.position = number(position)
            point.previous = found[position - 1] if position else [number(0)] * len(point)
        return found

    options = {name: value if isinstance(value, bool) else number(value) for name, value in rule.options.items()}

    def cell(x: list[Point], i: int, y: list[Point], j: int, totals: ndarray) -> tuple[float, int]:
        # On a border one series has no point yet. Its first one stands in, and only infinite steps may read it.
        value = value_of(rule.cell(x[max(i, 0)], y[max(j, 0)], *map(number, totals.tolist()), **options))
        if math.isnan(value) and (totals == math.inf).all():  # no path comes here, so the NaN is of no account
            value = math.inf
        return value, tables.DIAG  # The rule does not say which step won.

    def finish(total: float) -> float:
        return float(value_of(rule.finish(number(total), number(len(x)), number(len(y))))) if rule.finish else total

    recurrence = tables.Recurrence(cell, points(x), points(y), finish=finish, gaps=rule.leading_gaps, compiled=False)
    with np.errstate(all="ignore"):  # `select` is given both its values, and the unused one may divide by 0
        return tables.distance(recurrence, window)
