"""The public calls: loops over pairs of series."""

from collections.abc import Callable
from itertools import combinations, combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

# These choose how gpudist computes, and never what.
IGNORED_OPTIONS = ("device", "threads", "progress", "prune", "client")


class Job(NamedTuple):
    X: list[np.ndarray]  # each (time, channels), float64
    Y: list[np.ndarray]
    between: Callable[[np.ndarray, np.ndarray], float]
    dtype: np.dtype
    symmetric: bool


def distance(x: Any, y: Any, metric: str = "dtw", **options: Any) -> float:
    """The distance between two series, each (time,) or (time, channels)."""
    return float(paired([x], [y], metric, **options)[0])


def paired(X: Any, Y: Any, metric: str = "dtw", **options: Any) -> np.ndarray:
    """The distance of X[i] from Y[i], for each i."""
    job = job_of(X, Y, metric, **options)
    return np.array([job.between(x, y) for x, y in zip(job.X, job.Y, strict=True)])


def cdist(X: Any, Y: Any = None, metric: str = "dtw", *, out: np.ndarray | None = None, **options: Any) -> np.ndarray:
    """The distance of every series in X from every series in Y, which defaults to X."""
    return _deliver(_matrix(job_of(X, Y, metric, **options)), out)


def pdist(X: Any, metric: str = "dtw", *, out: np.ndarray | None = None, **options: Any) -> np.ndarray:
    """The distances within X, in SciPy's condensed order."""
    job = job_of(X, None, metric, **options)
    if not job.symmetric:
        raise ValueError(f"pdist needs a symmetric measure, and {metric} is directed")
    return _deliver(np.array([job.between(x, y) for x, y in combinations(job.X, 2)]), out)


def knn(X: Any, Y: Any = None, metric: str = "dtw", *, k: int = 1, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """Distances and indices of each X[i]'s k nearest series in Y, or among the others in X.

    Distances that round to the same value in the working dtype tie, and the lowest index wins.
    """
    job = job_of(X, Y, metric, **options)
    candidates = len(job.Y) - (Y is None)
    if not 1 <= k <= candidates:
        raise ValueError(f"k must be from 1 to the {candidates} candidates, not {k}")
    matrix = _matrix(job)
    order = np.argsort(matrix.astype(job.dtype), axis=1, kind="stable")
    if Y is None:
        order = np.array([row[row != query] for query, row in enumerate(order)])
    indices = order[:, :k].astype(np.int64)
    return np.take_along_axis(matrix, indices, axis=1), indices


def job_of(X: Any, Y: Any, metric: str, *, dtype: Any = None, channels_first: bool = False, **options: Any) -> Job:
    from cpu_ref.measures import DIRECTED, measure  # Numba is slow to import, so it waits for the first call.

    xs, ys = _arrays(X), [] if Y is None else _arrays(Y)
    if dtype is None:
        dtype = np.float32 if all(series.dtype == np.float32 for series in xs + ys) else np.float64
    dtype = np.dtype(dtype)
    xs, ys = ([_frames(series, dtype, channels_first) for series in side] for side in (xs, ys))
    # The tables are compiled without bounds checks.
    if len({series.shape[1] for series in xs + ys}) > 1:
        raise ValueError("every series must have the same number of channels")
    options = {name: value for name, value in options.items() if value is not None and name not in IGNORED_OPTIONS}
    ys = xs if Y is None else ys
    if metric in DIRECTED:
        options.setdefault("references", ys)
    return Job(xs, ys, measure(metric, dtype, **options), dtype, metric not in DIRECTED)


def _arrays(collection: Any) -> list[np.ndarray]:
    # Iterating over a DataFrame would give its column names.
    rows = np.asarray(collection) if hasattr(collection, "__array__") else collection
    return [np.asarray(series) for series in rows]


def _frames(series: np.ndarray, dtype: np.dtype, channels_first: bool) -> np.ndarray:
    if series.ndim not in (1, 2) or series.size == 0:
        raise ValueError(f"a series must be (time,) or (time, channels) and not empty; got shape {series.shape}")
    if series.ndim == 1:
        series = series[:, None]
    elif channels_first:
        series = series.T
    return series.astype(dtype).astype(np.float64, order="C")


def _matrix(job: Job) -> np.ndarray:
    matrix = np.empty((len(job.X), len(job.Y)))
    if job.Y is job.X and job.symmetric:
        for i, j in combinations_with_replacement(range(len(job.X)), 2):
            matrix[i, j] = matrix[j, i] = job.between(job.X[i], job.X[j])
    else:
        for i, j in product(range(len(job.X)), range(len(job.Y))):
            matrix[i, j] = job.between(job.X[i], job.Y[j])
    return matrix


def _deliver(result: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    if out is None:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out must have shape {result.shape}, not {out.shape}")
    out[...] = result
    return out
