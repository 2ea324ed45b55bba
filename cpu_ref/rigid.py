"""The measures that do not warp: the Lp norms, DISSIM and TQuEST."""

import math
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy import ndarray


def minkowski(x: ndarray, y: ndarray, dtype: np.dtype, *, p: float = 2, weights: Any = None) -> float:
    weights = np.ones(len(x)) if weights is None else np.asarray(weights, dtype).astype(np.float64)
    if not len(x) == len(y) == len(weights):
        raise ValueError("the two series and the weights must have one length")
    differences, weights = abs(x - y)[weights > 0], weights[weights > 0, None]
    largest = float(differences.max(initial=0))
    if largest == 0 or p == math.inf:
        return largest
    scale = 1 if p <= 2 else largest  # so that no power overflows
    return scale * float((weights * (differences / scale) ** p).sum()) ** (1 / p)


def euclidean(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: Any = None) -> float:
    return minkowski(x, y, dtype, p=2, weights=weights)


def manhattan(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: Any = None) -> float:
    return minkowski(x, y, dtype, p=1, weights=weights)


def chebyshev(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: Any = None) -> float:
    return minkowski(x, y, dtype, p=math.inf, weights=weights)


def dissim(
    x: ndarray, y: ndarray, dtype: np.dtype, *, method: str = "exact", times: Any = None, time_channel: Any = None
) -> float:
    """The integral of the distance between two polylines (Frentzos, Gratsias and Theodoridis 2007)."""
    span = max(len(x), len(y)) - 1
    sides = [_timed(side, np.arange(len(side)) * span / (len(side) - 1), dtype, times, time_channel) for side in (x, y)]
    merged = np.union1d(sides[0][1], sides[1][1])
    x, y = (np.column_stack([np.interp(merged, when, channel) for channel in values.T]) for values, when in sides)
    piece = {"exact": _exact, "trapezoid": _trapezoid, "error_bound": _error_bound}[method]
    return float(sum(h * piece(e0, e1) for h, (e0, e1) in zip(np.diff(merged), pairwise(x - y), strict=True)))


def _trapezoid(e0: ndarray, e1: ndarray) -> float:
    return (math.hypot(*e0) + math.hypot(*e1)) / 2


def _exact(e0: ndarray, e1: ndarray) -> float:
    """The mean distance from the origin along a segment: the area under a hyperbola."""
    u, v, length = math.hypot(*e0), math.hypot(*e1), math.hypot(*(e1 - e0))
    if len(e0) == 1 or length == 0:
        return (u + v) / 2 if e0 @ e1 >= 0 else (u * u + v * v) / (2 * (u + v))
    if length < u / 2:  # The closed form would cancel, and quadrature is exact to the last digit.
        nodes, weights = _GAUSS
        return float(weights @ np.linalg.norm(e0 + (nodes[:, None] + 1) / 2 * (e1 - e0), axis=1)) / 2
    start = float(e0 @ (e1 - e0)) / length
    height = math.hypot(*(e0 - start / length * (e1 - e0)))
    arcs = math.asinh((start + length) / height) - math.asinh(start / height) if height else 0
    return ((start + length) * v - start * u + height * height * arcs) / (2 * length)


_GAUSS = np.polynomial.legendre.leggauss(12)


def _error_bound(e0: ndarray, e1: ndarray) -> float:
    """How far the trapezoid can be above the exact value: the lesser of the midpoint's bound and the curvature's."""
    if len(e0) == 1:
        return float(-e0[0] * e1[0] / abs(e1[0] - e0[0])) if e0[0] * e1[0] < 0 else 0.0
    A, B = float((e1 - e0) @ (e1 - e0)), float(2 * e0 @ (e1 - e0))
    if A == 0:
        return 0.0
    Q, least = max(0, 4 * A * float(e0 @ e0) - B * B), math.hypot(*(e0 + np.clip(-B / (2 * A), 0, 1) * (e1 - e0)))
    curvature = Q / (48 * least**3) if least**2 > 1e-6 * A else math.inf
    return min(max(0, _trapezoid(e0, e1) - math.hypot(*(e0 + e1)) / 2), curvature)


def tquest(
    x: ndarray,
    y: ndarray,
    dtype: np.dtype,
    *,
    threshold: float,
    absolute: bool = False,
    times: Any = None,
    time_channel: Any = None,
) -> float:
    """The mean distances from each series' runs above a threshold to the other's nearest (Aßfalg et al. 2006)."""

    def runs(series: ndarray) -> list[tuple[float, float]]:
        values, when = _timed(series, np.arange(len(series)), dtype, times, time_channel)
        (channel,), level = values.T, float(dtype.type(threshold))
        above = abs(channel) >= level if absolute else channel > level
        stretches = [list(indices) for inside, indices in groupby(range(len(series)), above.__getitem__) if inside]
        return [(when[indices[0]], when[indices[-1]]) for indices in stretches]

    P, Q = runs(x), runs(y)
    if not P or not Q:
        return math.inf if P or Q else 0.0
    apart = np.linalg.norm(np.array(P)[:, None] - np.array(Q), axis=2)
    return float(apart.min(axis=1).mean() + apart.min(axis=0).mean())


def _timed(series: ndarray, default: ndarray, dtype: np.dtype, times: Any, channel: Any) -> tuple[ndarray, ndarray]:
    """A series' values and their times."""
    if channel is not None:
        return np.delete(series, channel, axis=1), series[:, channel]
    return series, default if times is None else np.subtract(times, times[0]).astype(dtype).astype(np.float64)
