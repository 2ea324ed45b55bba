"""The elastic measures. Each is a function that takes its options, followed by the rule for one cell of its table.

Series are (time, channels) in float64, already rounded to the working `dtype`. At the edge of the table a rule may
read index -1, a series' last point. That does no harm, since it only goes into a step from an infinite neighbour.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy import ndarray
from numpy.typing import ArrayLike

from cpu_ref.costs import SQUARED, cost_matrix, point_cost, prepare
from cpu_ref.patterns import Pattern, Patterned
from cpu_ref.tables import DIAG, LEFT, UP, Recurrence, best_step

Cell = tuple[float, int]  # a value, and the step that won


def dtw(
    x: ndarray,
    y: ndarray,
    dtype: np.dtype,
    *,
    cost: str = "squared",
    root: bool = True,
    steps: Any = "symmetric1",
    open_begin: Any = False,
    open_end: Any = False,
    per_length: bool = False,
) -> Recurrence | Patterned:
    """Dynamic time warping (Sakoe and Chiba 1978): the least sum of costs along a path."""
    kind, (x, y) = prepare(cost, x, y)
    finish = math.sqrt if root and cost == "squared" else float
    pattern = Pattern.of(steps, open_begin, open_end, per_length)
    if not pattern.is_plain:
        return Patterned(pattern, cost_matrix(kind, x, y), finish)
    return Recurrence(_dtw, x, y, (kind,), lambda total: finish(total / pattern.divisor_at(len(x), len(y))))


@njit(forceinline=True)
def _dtw(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, kind: int) -> Cell:
    least, step = best_step(i, j, totals[DIAG], totals[UP], totals[LEFT])
    return point_cost(kind, x, i, y, j) + least, step


def ddtw(x: ndarray, y: ndarray, dtype: np.dtype, *, root: bool = True) -> Recurrence | Patterned:
    """Derivative DTW (Keogh and Pazzani 2001): DTW of the slopes at all points but the first and the last."""
    if min(len(x), len(y)) < 3:
        raise ValueError("ddtw needs at least 3 points")

    def slopes(series: ndarray) -> ndarray:
        before, here, after = series[:-2], series[1:-1], series[2:]
        return (((here - before) + (after - before) / 2) / 2).astype(dtype).astype(np.float64)

    return dtw(slopes(x), slopes(y), dtype, root=root)


def adtw(x: ndarray, y: ndarray, dtype: np.dtype, *, penalty: float = 1, root: bool = True) -> Recurrence:
    """Amerced DTW (Herrmann and Webb 2023): each step off the diagonal costs `penalty` more."""
    return Recurrence(_adtw, x, y, (float(penalty),), math.sqrt if root else float)


@njit(forceinline=True)
def _adtw(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, penalty: float) -> Cell:
    least, step = best_step(i, j, totals[DIAG], totals[UP] + penalty, totals[LEFT] + penalty)
    return point_cost(SQUARED, x, i, y, j) + least, step


def wdtw(x: ndarray, y: ndarray, dtype: np.dtype, *, g: float = 0.05, root: bool = True) -> Recurrence:
    """Weighted DTW (Jeong, Jeong and Omitaomu 2011): a cost weighs more the further it is from the diagonal."""
    return Recurrence(_wdtw, x, y, (float(g),), math.sqrt if root else float)


@njit(forceinline=True)
def _wdtw(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, g: float) -> Cell:
    least, step = best_step(i, j, totals[DIAG], totals[UP], totals[LEFT])
    weight = 1 / (1 + math.exp(-g * (abs(i - j) - max(len(x), len(y)) / 2)))
    return weight * point_cost(SQUARED, x, i, y, j) + least, step


def frechet(x: ndarray, y: ndarray, dtype: np.dtype, *, cost: str = "euclidean") -> Recurrence:
    """The discrete Fréchet distance (Eiter and Mannila 1994): a path costs as much as its dearest pair of points."""
    kind, (x, y) = prepare(cost, x, y)
    return Recurrence(_frechet, x, y, (kind,))


@njit(forceinline=True)
def _frechet(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, kind: int) -> Cell:
    least, step = best_step(i, j, totals[DIAG], totals[UP], totals[LEFT])
    return max(point_cost(kind, x, i, y, j), least), step


def msm(x: ndarray, y: ndarray, dtype: np.dtype, *, c: float = 1) -> Recurrence:
    """Move-split-merge (Stefan, Athitsos and Das 2013) of one channel. A split or a merge costs at least `c`."""
    return Recurrence(_msm, x[:, 0].copy(), y[:, 0].copy(), (float(c),))


@njit(forceinline=True)
def _msm(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, c: float) -> Cell:
    move = abs(x[i] - y[j])
    merge = c + _distance_from_interval(x[i], x[i - 1], y[j])
    split = c + _distance_from_interval(y[j], y[j - 1], x[i])
    return best_step(i, j, totals[DIAG] + move, totals[UP] + merge, totals[LEFT] + split)


@njit
def _distance_from_interval(value: float, one_end: float, other_end: float) -> float:
    return max(0.0, min(one_end, other_end) - value, value - max(one_end, other_end))


def twe(x: ndarray, y: ndarray, dtype: np.dtype, *, nu: float = 0.001, penalty: float = 1) -> Recurrence:
    """The time warp edit distance (Marteau 2009). It matches or deletes segments, each from a point to the next."""
    kind, (x, y) = prepare("euclidean", x, y)
    x_before, y_before = (np.concatenate([np.zeros_like(series[:1]), series[:-1]]) for series in (x, y))
    return Recurrence(_twe, x, y, (x_before, y_before, kind, float(nu), float(penalty)))


@njit(forceinline=True)
def _twe(
    x: ndarray,
    i: int,
    y: ndarray,
    j: int,
    totals: ndarray,
    x_before: ndarray,
    y_before: ndarray,
    kind: int,
    nu: float,
    penalty: float,
) -> Cell:
    match = point_cost(kind, x, i, y, j) + point_cost(kind, x_before, i, y_before, j) + 2 * nu * abs(i - j)
    delete_x = point_cost(kind, x, i, x_before, i) + nu + penalty
    delete_y = point_cost(kind, y, j, y_before, j) + nu + penalty
    return best_step(i, j, totals[DIAG] + match, totals[UP] + delete_x, totals[LEFT] + delete_y)


def erp(
    x: ndarray, y: ndarray, dtype: np.dtype, *, cost: str = "euclidean", gap: ArrayLike | None = None
) -> Recurrence:
    """Edit distance with real penalty (Chen and Ng 2004): skipping a point costs its distance from the point `gap`."""
    if gap is None and cost == "haversine":
        raise ValueError("erp under the haversine cost needs gap=(latitude, longitude)")
    gap = np.full((1, x.shape[1]), 0 if gap is None else gap, dtype).astype(np.float64)  # a series of one point
    kind, (x, y, gap) = prepare(cost, x, y, gap)
    return Recurrence(_erp, x, y, (kind, gap), gaps=True)


@njit(forceinline=True)
def _erp(x: ndarray, i: int, y: ndarray, j: int, totals: ndarray, kind: int, gap: ndarray) -> Cell:
    pair = point_cost(kind, x, i, y, j)
    skip_x, skip_y = point_cost(kind, x, i, gap, 0), point_cost(kind, y, j, gap, 0)
    return best_step(i, j, totals[DIAG] + pair, totals[UP] + skip_x, totals[LEFT] + skip_y)


def edr(
    x: ndarray, y: ndarray, dtype: np.dtype, *, epsilon: float, cost: str | None = None, per_length: bool = False
) -> Recurrence:
    """Edit distance on real sequences (Chen, Özsu and Oria 2005): the fewest skips and mismatched pairs."""
    divisor = max(len(x), len(y)) if per_length else 1
    edits = _counting(x, y, dtype, epsilon, cost, match=0, mismatch=1, skip=1)
    return edits._replace(finish=lambda total: total / divisor)


def lcss(x: ndarray, y: ndarray, dtype: np.dtype, *, epsilon: float, cost: str | None = None) -> Recurrence:
    """The longest common subsequence L (Vlachos, Gunopulos and Kollios 2002), as the distance 1 - L / min(n, m)."""
    # A match costs -1 and all else is free, so the cheapest path has the most matches, and its total is -L.
    matches = _counting(x, y, dtype, epsilon, cost, match=-1, mismatch=0, skip=0)
    return matches._replace(finish=lambda total: 1 + total / min(len(x), len(y)))


def swale(
    x: ndarray,
    y: ndarray,
    dtype: np.dtype,
    *,
    epsilon: float,
    reward: float = 50,
    penalty: float = 8,
    cost: str | None = None,
) -> Recurrence:
    """Swale's score (Morse and Patel 2007), negated. It rises with the matches, so the best path is that of LCSS."""

    def finish(total: float) -> float:
        matches = -total
        return penalty * (len(x) + len(y) - 2 * matches) - reward * matches

    return lcss(x, y, dtype, epsilon=epsilon, cost=cost)._replace(finish=finish)


def _counting(
    x: ndarray, y: ndarray, dtype: np.dtype, epsilon: float, cost: str | None, *, match: int, mismatch: int, skip: int
) -> Recurrence:
    """An edit distance with a fixed price for each kind of step. Two points match if they are within `epsilon`."""
    kind, (x, y) = prepare(cost, x, y)
    # Rounded data often lies exactly epsilon apart, so a match is decided in the working dtype.
    parameters = kind, float(dtype.type(epsilon)), dtype == np.float32, match, mismatch, skip
    return Recurrence(_edit, x, y, parameters, gaps=True)


@njit(forceinline=True)
def _edit(
    x: ndarray,
    i: int,
    y: ndarray,
    j: int,
    totals: ndarray,
    kind: int,
    epsilon: float,
    in_float32: bool,
    match: int,
    mismatch: int,
    skip: int,
) -> Cell:
    pair = match if point_cost(kind, x, i, y, j, in_float32) <= epsilon else mismatch
    return best_step(i, j, totals[DIAG] + pair, totals[UP] + skip, totals[LEFT] + skip)
