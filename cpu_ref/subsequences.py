"""Subsequence DTW (Müller 2007): the table of DTW, in which a path may start and end at any point of the series."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref import tables
from cpu_ref.tables import DIAG, LEFT, UP, Recurrence
from cpu_ref.windows import Window


class Match(NamedTuple):
    total: float  # the last cell of its table
    stop: int
    start: int


def best_matches(recurrence: Recurrence, in_gap: ndarray, k: float, radius: float) -> list[Match]:
    """The best match, then the best in the points that are still free, and so on."""
    is_free, matches = ~in_gap, list[Match]()
    while len(matches) < k and is_free.any():
        match = Match(*_best(recurrence.cell, recurrence.x, recurrence.y, recurrence.parameters, is_free))
        if recurrence.finish(match.total) > radius:
            break
        matches.append(match)
        is_free[match.start : match.stop] = False
    return matches


def path_of(recurrence: Recurrence, match: Match) -> ndarray:
    _, path = tables.alignment(recurrence._replace(y=recurrence.y[match.start : match.stop]), Window(None, None, None))
    return path + np.array([0, match.start])


@njit
def _best(
    cell: Callable[..., tuple[float, int]], x: ndarray, y: ndarray, parameters: tuple[Any, ...], is_free: ndarray
) -> tuple[float, int, int]:
    """The least total. Of equals, the match that stops first wins, and then the one that starts last."""
    n, best = len(x), (math.inf, 0, 0)
    # One column of the table, with row 0 as its border, and the start of each cell's best path.
    totals, starts = np.full(n + 1, math.inf), np.zeros(n + 1, np.int64)
    for j in range(len(y)):
        totals[0], starts[0] = 0, j
        left_totals, left_starts = totals.copy(), starts.copy()
        totals[1:] = math.inf
        for i in range(1, n + 1 if is_free[j] else 0):
            for step, total, start in (
                (DIAG, left_totals[i - 1], left_starts[i - 1]),
                (UP, totals[i - 1], starts[i - 1]),
                (LEFT, left_totals[i], left_starts[i]),
            ):
                by_this_step = np.full(3, math.inf)
                by_this_step[step] = total
                value = cell(x, i - 1, y, j, by_this_step, *parameters)[0]
                if value < totals[i] or (value == totals[i] and start > starts[i]):
                    totals[i], starts[i] = value, start
        if totals[n] < best[0]:
            best = totals[n], j + 1, starts[n]
    return best
