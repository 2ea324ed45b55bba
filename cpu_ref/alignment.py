"""Paths, from the whole table. Cell (i, j) covers the first i points of x and the first j of y."""

from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from cpu_ref.calls import job_of
from cpu_ref.windows import Window

GAP = -1


class Alignment(NamedTuple):
    distance: float
    path: ndarray


class Prices(NamedTuple):
    pair: ndarray  # (n, m)
    skip_x: ndarray | None = None  # DTW skips nothing: it pays for the pair whichever way it came
    skip_y: ndarray | None = None


def align(x: Any, y: Any, metric: str = "dtw", **options: Any) -> Alignment:
    """The distance and the best path, in time and memory proportional to the whole table."""
    job = job_of([x], [y], metric, **options)
    (x,), (y,) = job.X, job.Y
    window = Window(*(options.get(name) for name in Window._fields))
    path = _best_path(prices(x, y, metric, job.dtype, options), *window.columns(len(x), len(y)))
    return Alignment(job.between(x, y), np.array(path, np.int64))


def prices(x: ndarray, y: ndarray, metric: str, dtype: np.dtype, options: dict[str, Any]) -> Prices:
    """What each step of a path costs. The series are (time, channels), float64."""
    from cpu_ref import costs, measures  # Numba is slow to import, so it waits for the first call.

    def between(x: ndarray, y: ndarray, default: str | None, single: bool = False) -> ndarray:
        kind, x, y = measures.under_cost(options.get("cost") or default, x, y)
        return np.array([[costs.cost(kind, x, i, y, j, single) for j in range(len(y))] for i in range(len(x))])

    if metric == "dtw":
        return Prices(between(x, y, "squared"))
    if metric == "erp":
        gap = np.full((1, x.shape[1]), 0 if options.get("gap") is None else options["gap"], dtype).astype(np.float64)
        return Prices(between(x, y, "euclidean"), *(between(series, gap, "euclidean")[:, 0] for series in (x, y)))
    if metric in ("edr", "lcss", "swale"):
        # Where a mismatch costs as much as two gaps, the cheapest path has the most matches.
        epsilon, single = measures.match_threshold(options["epsilon"], dtype)
        mismatches = between(x, y, None, single) > epsilon
        return Prices(mismatches * (1.0 if metric == "edr" else 2.0), np.ones(len(x)), np.ones(len(y)))
    raise ValueError(f"the reference has no path for {metric}")


def _best_path(prices: Prices, first: ndarray, last: ndarray) -> list[tuple[int, int]]:
    pair, skip_x, skip_y = prices
    (n, m), skips = pair.shape, skip_x is not None
    table = np.full((n + 1, m + 1), inf)

    def offers(i: int, j: int) -> tuple[float, float, float]:
        """From the diagonal, from above and from the left."""
        if skip_x is None or skip_y is None:
            return table[i - 1, j - 1], table[i - 1, j], table[i, j - 1]
        return (
            table[i - 1, j - 1] + pair[i - 1, j - 1] if i and j else inf,
            table[i - 1, j] + skip_x[i - 1] if i else inf,
            table[i, j - 1] + skip_y[j - 1] if j else inf,
        )

    table[0, 0] = 0
    for i in range(n + 1):
        for j in range(first[i], last[i] + 1):
            if skips and (i or j):
                table[i, j] = min(offers(i, j))
            elif i and j:
                table[i, j] = pair[i - 1, j - 1] + min(offers(i, j))

    path, i, j = [], n, m
    while i or j:
        diagonal, above, left = offers(i, j)
        if diagonal <= min(above, left):
            down, across = 1, 1
        elif left < above or (left == above and i <= j):
            down, across = 0, 1
        else:
            down, across = 1, 0
        path.append((i - 1 if down or not skips else GAP, j - 1 if across or not skips else GAP))
        i, j = i - down, j - across
    return path[::-1]
