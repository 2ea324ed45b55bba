"""The measures that do not warp: the Lp norms, DISSIM and TQuEST."""

import math
from itertools import groupby, pairwise

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike


def minkowski(x: ndarray, y: ndarray, dtype: np.dtype, *, p: float = 2, weights: ArrayLike | None = None) -> float:
    """The Lp norm of the differences, over all channels and all points whose weight is above 0."""
    weights = np.ones(len(x)) if weights is None else np.asarray(weights, dtype).astype(np.float64)
    if not len(x) == len(y) == len(weights):
        raise ValueError("the two series and the weights must have one length")
    differences, weights = abs(x - y)[weights > 0], weights[weights > 0, None]
    largest = float(differences.max(initial=0))
    if largest == 0 or p == math.inf:
        return largest
    scale = 1 if p in (1, 2) else largest  # so that no power overflows or underflows
    return scale * float((weights * (differences / scale) ** p).sum()) ** (1 / p)


def euclidean(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: ArrayLike | None = None, root: bool = True) -> float:
    distance = minkowski(x, y, dtype, p=2, weights=weights)
    return distance if root else distance * distance


def manhattan(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: ArrayLike | None = None) -> float:
    return minkowski(x, y, dtype, p=1, weights=weights)


def chebyshev(x: ndarray, y: ndarray, dtype: np.dtype, *, weights: ArrayLike | None = None) -> float:
    return minkowski(x, y, dtype, p=math.inf, weights=weights)


def dissim(
    x: ndarray,
    y: ndarray,
    dtype: np.dtype,
    *,
    method: str = "exact",
    times: ArrayLike | None = None,
    time_channel: int | None = None,
) -> float:
    """DISSIM (Frentzos, Gratsias and Theodoridis 2007): the integral over time of the distance between two polylines.

    Between one time of either series and the next, the difference x(t) - y(t) moves along a straight segment.
    Each method gives a value for one such segment, and the values are summed, weighted by their durations.
    """
    # Without times, both series are spread evenly over the longer one's indices. That time is counted in ticks, which
    # are so short that every point of both series falls on a whole number of them.
    n, m = len(x), len(y)
    tick = 1 / (min(n, m) - 1) if times is None and time_channel is None else 1
    x, x_times = _values_and_times(x, np.arange(n) * (m - 1), dtype, times, time_channel)
    y, y_times = _values_and_times(y, np.arange(m) * (n - 1), dtype, times, time_channel)
    merged = np.union1d(x_times, y_times)
    (x_point, x_change), (y_point, y_change) = _interpolate(x, x_times, merged), _interpolate(y, y_times, merged)
    differences = (x_point - y_point) + (x_change - y_change)  # in this order, a shared offset costs no digits
    of_segment = {"exact": _mean_norm, "trapezoid": _trapezoid, "error_bound": _error_bound}[method]
    total = 0.0
    for duration, (start, end) in zip(np.diff(merged) * tick, pairwise(differences), strict=True):
        scale = max(abs(start).max(), abs(end).max()) or 1  # so that no power overflows or underflows
        total += duration * scale * of_segment(start / scale, end / scale)
    return float(total)


def _interpolate(values: ndarray, times: ndarray, wanted: ndarray) -> tuple[ndarray, ndarray]:
    """The polyline at each wanted time, in two parts: its latest point, and its change since that point."""
    latest = np.searchsorted(times, wanted, side="right") - 1
    following = np.minimum(latest + 1, len(times) - 1)
    share = (wanted - times[latest]) / np.where(following > latest, times[following] - times[latest], 1)
    return values[latest], share[:, None] * (values[following] - values[latest])


def _trapezoid(start: ndarray, end: ndarray) -> float:
    return (math.hypot(*start) + math.hypot(*end)) / 2


_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(12)


def _mean_norm(start: ndarray, end: ndarray) -> float:
    """The mean distance from the origin along a segment."""
    u, v, length = math.hypot(*start), math.hypot(*end), math.hypot(*(end - start))
    if len(start) == 1 or length == 0:  # a trapezoid, or two triangles where the sign changes
        return (u + v) / 2 if start @ end >= 0 else (u * u + v * v) / (2 * (u + v))
    if length < u / 2:  # On a short segment the formula below loses digits, and Gauss's quadrature loses none.
        samples = start + (_GAUSS_NODES[:, None] + 1) / 2 * (end - start)
        return float(_GAUSS_WEIGHTS @ np.linalg.norm(samples, axis=1)) / 2
    # The segment's line passes the origin at `height`. With s measured along the line from that nearest point,
    # this is the integral of sqrt(s² + height²) from s0 to s0 + length, divided by the length.
    s0 = float(start @ (end - start)) / length
    height = math.hypot(*(start - s0 / length * (end - start)))
    arcsines = math.asinh((s0 + length) / height) - math.asinh(s0 / height) if height else 0
    return ((s0 + length) * v - s0 * u + height * height * arcsines) / (2 * length)


def _error_bound(start: ndarray, end: ndarray) -> float:
    """How far `_trapezoid` can lie above `_mean_norm`."""
    if len(start) == 1:  # the error itself, which is 0 unless the sign changes
        return float(-start[0] * end[0] / abs(end[0] - start[0])) if start[0] * end[0] < 0 else 0.0
    # For t from 0 to 1, the distance from the origin is sqrt(a t² + b t + c).
    change = end - start
    a, b, c = float(change @ change), float(2 * start @ change), float(start @ start)
    if a == 0:
        return 0.0
    # The error is at most a twelfth of the second derivative, which peaks where the distance is least.
    least = math.hypot(*(start + np.clip(-b / (2 * a), 0, 1) * change))
    by_curvature = max(0, 4 * a * c - b * b) / (48 * least**3) if least**2 > 1e-6 * a else math.inf
    # The distance is convex, so its mean is at least its value at the midpoint.
    by_midpoint = max(0, _trapezoid(start, end) - math.hypot(*(start + end)) / 2)
    return min(by_midpoint, by_curvature)


def tquest(
    x: ndarray,
    y: ndarray,
    dtype: np.dtype,
    *,
    threshold: float,
    absolute: bool = False,
    times: ArrayLike | None = None,
    time_channel: int | None = None,
) -> float:
    """TQuEST (Aßfalg et al. 2006), which compares the runs of points above a threshold.

    A run is the pair (first time, last time). The result is the mean distance from a run of x to the nearest run of y,
    plus the same from y to x.
    """

    def runs(series: ndarray) -> list[tuple[float, float]]:
        values, when = _values_and_times(series, np.arange(len(series)), dtype, times, time_channel)
        (channel,), level = values.T, float(dtype.type(threshold))
        above = abs(channel) >= level if absolute else channel > level
        stretches = [list(indices) for inside, indices in groupby(range(len(series)), above.__getitem__) if inside]
        return [(when[indices[0]], when[indices[-1]]) for indices in stretches]

    x_runs, y_runs = runs(x), runs(y)
    if not x_runs or not y_runs:
        return math.inf if x_runs or y_runs else 0.0
    distances = np.linalg.norm(np.array(x_runs)[:, None] - np.array(y_runs), axis=2)
    return float(distances.min(axis=1).mean() + distances.min(axis=0).mean())


def _values_and_times(
    series: ndarray, default_times: ndarray, dtype: np.dtype, times: ArrayLike | None, time_channel: int | None
) -> tuple[ndarray, ndarray]:
    if time_channel is not None:
        return np.delete(series, time_channel, axis=1), series[:, time_channel]
    if times is None:
        return series, default_times
    times = np.asarray(times)
    return series, (times - times[0]).astype(dtype).astype(np.float64)
