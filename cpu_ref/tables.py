"""The dynamic program behind every elastic measure: one table, and one walk back through it.

For series x of n points and y of m points, the table has n + 1 rows and m + 1 columns. Cell (i, j) holds the cost of
the best path through the first i points of x and the first j points of y. Row 0 and column 0 are the borders, where
one series has not begun. A path runs from (0, 0) to (n, m) and stays inside the window.
"""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy import ndarray

from cpu_ref.windows import Window

GAP = -1  # in a path, the partner of a point that is skipped

Steps = tuple[tuple[int, int], ...]  # for each step of a path, the rows and the columns that it advances
THREE_STEPS = ((1, 1), (1, 0), (0, 1))
DIAG, UP, LEFT = range(3)  # their numbers, named for the neighbour that each comes from


class Recurrence(NamedTuple):
    """How a measure fills the table of one pair of series.

    `cell(x, i, y, j, totals, *parameters)` computes the cell whose last points are x[i] and y[j]. `totals` holds
    the neighbour that each of `steps` comes from. It returns the cell's value and the number of the step that won.
    """

    cell: Callable[..., tuple[float, int]]
    x: Any
    y: Any
    parameters: tuple[Any, ...] = ()
    finish: Callable[[float], float] = float  # turns the last cell into the distance
    # True: a step from up or left skips a point, and `cell` also fills the borders, where i or j is -1.
    # False: such a step pairs a point with a second partner, and the borders are infinite.
    gaps: bool = False
    steps: Steps = THREE_STEPS
    compiled: bool = True  # whether `cell` is a Numba function or plain Python


@njit(forceinline=True)
def best_step(i: int, j: int, diag: float, up: float, left: float) -> tuple[float, int]:
    """The least of three totals, and its step. A tie goes to DIAG, or else to the neighbour nearer the diagonal."""
    least = min(diag, up, left)
    if diag == least:
        return least, DIAG
    if up == left:
        return least, LEFT if i <= j else UP
    return least, UP if up == least else LEFT


def distance(recurrence: Recurrence, window: Window) -> float:
    """The distance, from a table that keeps only the rows that a step can still reach."""
    rows = 1 + max(down for down, _ in recurrence.steps)
    table, _ = _filled(recurrence, window, rows)
    return recurrence.finish(table[len(recurrence.x) % rows, -1])


def alignment(recurrence: Recurrence, window: Window) -> tuple[float, ndarray]:
    """The distance and the best path, from the whole table."""
    n, m = len(recurrence.x), len(recurrence.y)
    table, winners = _filled(recurrence, window, n + 1)
    if table[n, m] == inf:
        raise OverflowError("every path has an infinite cost")
    return recurrence.finish(table[n, m]), _walk_back(recurrence, winners, n, m)


def cells(recurrence: Recurrence, window: Window) -> ndarray:
    """The whole table, without its borders."""
    return _filled(recurrence, window, len(recurrence.x) + 1)[0][1:, 1:]


def _walk_back(recurrence: Recurrence, winners: ndarray, i: int, j: int) -> ndarray:
    """The pairs of points on the path that ends at cell (i, j)."""
    path = []
    while (i, j) != (0, 0):
        down, across = recurrence.steps[winners[i, j]]
        if recurrence.gaps:
            path.append((i - 1 if down else GAP, j - 1 if across else GAP))
        else:
            path.append((i - 1, j - 1))
        i, j = i - down, j - across
    return np.array(path[::-1], np.int64)


def _filled(recurrence: Recurrence, window: Window, rows: int) -> tuple[ndarray, ndarray]:
    """The last `rows` rows of the table, and the step that won each of their cells. Row i is stored at i % rows."""
    cell, x, y, parameters, _, gaps, steps, compiled = recurrence
    # The compiled loop cannot allocate arrays, so they are made here.
    table, winners = np.full((rows, len(y) + 1), inf), np.zeros((rows, len(y) + 1), np.int8)
    totals = np.empty(len(steps))
    fill = _compiled_fill if compiled else _fill
    fill(cell, x, y, parameters, gaps, steps, *window.columns(len(x), len(y)), table, winners, totals)
    return table, winners


def _fill(
    cell: Callable[..., tuple[float, int]],
    x: Any,
    y: Any,
    parameters: tuple[Any, ...],
    gaps: bool,
    steps: Steps,
    first: ndarray,
    last: ndarray,
    table: ndarray,
    winners: ndarray,
    totals: ndarray,
) -> None:
    """Fills row i from column first[i] to column last[i]. All other cells stay infinite."""
    rows = len(table)
    for i in range(len(x) + 1):
        row = i % rows
        if i >= rows:  # erase the old row that this one replaces
            for j in range(first[i - rows], last[i - rows] + 1):
                table[row, j] = inf
        for j in range(first[i], last[i] + 1):
            if i == 0 and j == 0:  # where every path starts
                table[row, j] = 0
            elif gaps or (i > 0 and j > 0):
                for step in range(len(steps)):
                    down, across = steps[step]
                    # A negative row counts from the end of the array, just as (i - down) % rows would.
                    totals[step] = table[row - down, j - across] if i >= down and j >= across else inf
                table[row, j], winners[row, j] = cell(x, i - 1, y, j - 1, totals, *parameters)


# `_nrt=False` stops Numba from counting references to arrays in every cell, which takes ten times as long as the cell.
_compiled_fill = njit(nogil=True, _nrt=False)(_fill)
