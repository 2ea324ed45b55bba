"""The measures with DTW's borders: one table, as in tables.py, and the cell D(i, j) of each for x[i] and y[j]."""

import math
from collections.abc import Callable
from typing import Any

from numba import njit
from numpy import ndarray

from cpu_ref.costs import SQUARED, cost


@njit(nogil=True)
def table(
    cell: Callable, x: ndarray, y: ndarray, first: ndarray, last: ndarray, above: ndarray, row: ndarray, settings: Any
) -> float:
    row[0] = 0.0
    for i in range(1, len(x) + 1):
        above, row = row, above
        start = max(first[i], 1)
        row[start - 1] = math.inf  # left over from two rows ago
        for j in range(start, last[i] + 1):
            row[j] = cell(x, i - 1, y, j - 1, above[j - 1], above[j], row[j - 1], settings)
    return row[len(y)]


@njit
def amerced(x: ndarray, i: int, y: ndarray, j: int, diag: float, up: float, left: float, penalty: float) -> float:
    """Herrmann and Webb 2023."""
    return cost(SQUARED, x, i, y, j, False) + min(diag, up + penalty, left + penalty)


@njit
def weighted(x: ndarray, i: int, y: ndarray, j: int, diag: float, up: float, left: float, g: float) -> float:
    """Jeong, Jeong and Omitaomu 2011."""
    weight = 1 / (1 + math.exp(-g * (abs(i - j) - max(len(x), len(y)) / 2)))
    return weight * cost(SQUARED, x, i, y, j, False) + min(diag, up, left)


@njit
def frechet(x: ndarray, i: int, y: ndarray, j: int, diag: float, up: float, left: float, kind: int) -> float:
    """Eiter and Mannila 1994."""
    return max(cost(kind, x, i, y, j, False), min(diag, up, left))


@njit
def msm(x: ndarray, i: int, y: ndarray, j: int, diag: float, up: float, left: float, c: float) -> float:
    """Stefan, Athitsos and Das 2013, for one channel. At a first point, the move that looks back is infinite anyway."""
    a, b = x[i], y[j]
    return min(diag + abs(a - b), up + c + _outside(a, x[i - 1], b), left + c + _outside(b, y[j - 1], a))


@njit
def _outside(value: float, one_end: float, other_end: float) -> float:
    return max(0.0, min(one_end, other_end) - value, value - max(one_end, other_end))


@njit
def twe(x: ndarray, i: int, y: ndarray, j: int, diag: float, up: float, left: float, settings: Any) -> float:
    """Marteau 2009. `xs` and `ys` have a zero in front, so that point i is at i + 1."""
    xs, ys, kind, nu, penalty = settings
    return min(
        diag + cost(kind, x, i, y, j, False) + cost(kind, xs, i, ys, j, False) + 2 * nu * abs(i - j),
        up + cost(kind, x, i, xs, i, False) + nu + penalty,
        left + cost(kind, y, j, ys, j, False) + nu + penalty,
    )
